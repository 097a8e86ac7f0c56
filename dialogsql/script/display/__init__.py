"""From what sessions say to text on standard output and standard error."""
