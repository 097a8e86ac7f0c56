"""The functions, operators and views of the `postgres` dialect."""
