"""Tables as SQL sees them: columns, constraints, triggers and cursors, on the engine's rows."""
