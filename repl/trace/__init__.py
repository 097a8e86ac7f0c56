"""Shows what the engine did: as lines (`lines`), and as sequence diagrams (`recorder`)."""
