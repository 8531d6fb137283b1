"""Dirichlet priors over MDPs, and the parts of Algorithm 12 that need no torch."""
