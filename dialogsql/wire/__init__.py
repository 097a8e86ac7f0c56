"""Network protocols in front of a `Server`. None of this is a Python API."""
