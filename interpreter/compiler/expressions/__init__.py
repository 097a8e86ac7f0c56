"""Compiles expressions to closures. `dispatch` is the way in."""
