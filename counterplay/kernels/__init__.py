"""All that knows numba's ways: the decorators, the cache, lanes, random draws, generated code."""
