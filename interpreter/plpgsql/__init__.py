"""The part of PL/pgSQL that a notifying trigger needs.

A body runs on the same frames and steps as a T-SQL routine. This package adds its variables, its
few statements of its own, and PostgreSQL's way of firing triggers. It is loaded when first needed.
"""
