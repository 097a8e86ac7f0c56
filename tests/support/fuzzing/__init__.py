"""Random scripts.

generation.py   statements derived from the grammar, over a small schema
mutation.py     the project's own scripts, damaged
budget.py       stops a script that loops for ever
"""
