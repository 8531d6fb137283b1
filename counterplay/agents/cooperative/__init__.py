"""Leaders who learn the reward from their follower, and oracles who know it."""
