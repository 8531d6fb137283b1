"""Whether vendors can game a recommender."""
