"""The Python API. Import its names from `dialogsql`: the layout of this package is internal.

`instance`, `connection` and `cursor` are what a program holds, and run on its threads. They hand
all work on the engine to `engine_thread`, where the other modules run.
"""
