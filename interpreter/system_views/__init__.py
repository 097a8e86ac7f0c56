"""The sys.* views and the rows of a queue. Each view is defined once, through `registry`."""
