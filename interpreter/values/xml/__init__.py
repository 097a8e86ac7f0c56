"""The xml type: its values, its methods, and FOR XML."""
