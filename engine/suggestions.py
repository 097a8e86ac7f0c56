"""Finds the name that someone probably meant."""

from collections.abc import Iterable


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in candidates}
    matches = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.75)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(name: str, candidates: Iterable[str]) -> str | None:
    """A hint for a name that was not found."""
    match = nearest(name, candidates)
    if match is None or match == name:
        return None
    if match.lower() == name.lower():
        return f'Service, contract and message type names are case-sensitive: write "{match}".'
    return f'Did you mean "{match}"?'
