"""Paper II: Kleine Büning and Dimitrakakis, "Environment Design for Inverse Reinforcement
Learning", 2022.
"""
