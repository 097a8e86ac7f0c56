"""The interactive prompt. Only this package and `pump` load prompt_toolkit and asyncio."""
