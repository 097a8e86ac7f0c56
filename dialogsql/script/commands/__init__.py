"""Backslash commands and sqlcmd's. To add one, decorate a function with `table.command`."""
