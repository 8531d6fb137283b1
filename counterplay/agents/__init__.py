"""Agents, one folder a family. Make them by name, with `counterplay.make_agent`."""
