"""Runs scripts, for the command line, the prompt and the Python API alike.

`splitter` finds the batches and commands in a text, and `shell` acts on each. `runner` keeps the
named sessions, and `display` writes what they say.
"""
