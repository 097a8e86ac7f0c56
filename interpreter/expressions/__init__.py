"""Compiles expressions to closures. `compiler` is the way in."""
