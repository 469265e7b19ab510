"""Ranks the names that a person may have meant. A suggestion never settles anything."""

from collections.abc import Mapping

_ALIKE = 60  # out of 100


def likest(name: str, candidates: Mapping[str, str], *, least: int = _ALIKE) -> list[str]:
    """The keys of the candidates that resemble `name`, the likest first. Normalise all the names alike."""
    from rapidfuzz import fuzz, process

    hits = process.extract(name, candidates, scorer=fuzz.token_ratio, score_cutoff=least, limit=None)
    # That score is 100 for "Acme" within "Acme Finance", so the whole spelling counts as much again.
    scores = {key: score + fuzz.token_sort_ratio(name, text) for text, score, key in hits}
    return sorted(scores, key=lambda key: (-scores[key], key))
