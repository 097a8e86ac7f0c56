"""The interactive prompt. Only this package loads prompt_toolkit."""
