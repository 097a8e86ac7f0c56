"""Query notifications: which queries may subscribe, and which rows each of them minds."""
