"""Paper III: Kleine Buening and Saha, "ANACONDA: An Improved Dynamic Regret Algorithm for Adaptive
Non-Stationary Dueling Bandits", 2023.
"""

ANACONDAS = ("anaconda", "anaconda-counts")
