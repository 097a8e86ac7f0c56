"""What the `postgres` dialect compiles in its own way: calls, operators, casts, arrays and WITH."""
