"""Paper IV: Kleine Büning, Dimitrakakis, Eriksson, Grover and Jorge, "Minimax-Bayes Reinforcement
Learning", 2023.
"""
