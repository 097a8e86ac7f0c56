"""PostgreSQL's types: their text, their casts, their arithmetic, and choosing among overloads."""
