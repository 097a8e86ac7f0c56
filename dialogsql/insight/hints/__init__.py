"""Explains mistakes that the real servers keep quiet about.

`watcher.Watcher` turns a server's events into hints, and `why.explain` reads its present state.
Neither changes anything.
"""
