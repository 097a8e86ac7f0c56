"""The sys.* views. Each is defined once, by `define_view`."""
