"""From the bytes of a script to batches of SQL and the commands between them."""
