"""The command line, the prompt, stepping and lessons, on top of `dialogsql.script`."""
