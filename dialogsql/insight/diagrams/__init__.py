"""Sequence diagrams of services and sessions.

`recorder` turns events into the marks of a `diagram`, on a `timeline` that knows which bars are
open. `terminal`, `svg` and `mermaid` draw it.
"""
