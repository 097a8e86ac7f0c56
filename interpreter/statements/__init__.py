"""One module for each family of statements. Each registers its handlers by a decorator."""
