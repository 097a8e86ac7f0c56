"""SQL types and what can be done with their values. Nothing here knows the syntax tree."""
