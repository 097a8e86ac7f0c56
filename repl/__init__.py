"""The command line: `script` reads input, `runner` runs it, `display` shows what comes back."""
