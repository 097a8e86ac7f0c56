"""One module a family of statements. Each registers its handlers in `handlers`."""
