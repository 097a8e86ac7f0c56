"""What a server comes with: its functions, system views and system procedures."""
