"""Environment design for inverse RL: Paper II of the thesis.

Kleine Büning and Dimitrakakis, "Environment Design for Inverse Reinforcement Learning", 2022.
"""
