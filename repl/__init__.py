"""The command line, the script runner and the prompt."""
