"""SQL text in, syntax tree out."""
