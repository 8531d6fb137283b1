"""How an agent fares in its worst MDP."""
