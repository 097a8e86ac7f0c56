"""The built-in functions. Every module here adds its own to the tables in `registry`."""
