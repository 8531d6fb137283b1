"""Environments, one folder a family. Make them by ID: see `counterplay.registry`."""
