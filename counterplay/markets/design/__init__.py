"""Design among simulators, whose experts and whose scores are policies trained on the spot."""
