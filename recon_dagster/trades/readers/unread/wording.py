"""Whether a passage is made up wholly of what `wording.toml` lists."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

_LISTS = tomllib.loads((files(__package__) / "wording.toml").read_text(encoding="utf-8"))
_MOST_WORDS = 200
REQUEST, SWAP_TERMS, LABELS, LINKING = "request", "swap_terms", "labels", "linking"
SUBJECT, QUESTIONS, CORRECTION, CELLS = "subject", "questions", "correction", "cells"
TOTAL, GRANTED = "total", "granted"


@lru_cache(maxsize=4096)  # the rows of a table differ only in their figures
def is_listed(words: tuple[str, ...], sections: frozenset[str]) -> bool:
    """Whether entries of these sections, one after another, account for every word."""
    if len(words) > _MOST_WORDS:
        return False
    text = "".join(f"{word} " for word in words)
    single, phrases = _entries(sections)
    waiting, seen = [(0, False)], set()
    while waiting:
        # Single words go first, and phrases are tried only where those lead nowhere.
        at, by_phrase = step = waiting.pop()
        if at == len(text):
            return True
        if step in seen:
            continue
        seen.add(step)
        if by_phrase:
            fitting = (
                each for phrase in phrases if _compiled(phrase).match(text, at) for each in _ways(phrase)
            )
            waiting += [(match.end(), False) for way in fitting if (match := way.match(text, at))]
        else:
            end = text.index(" ", at)
            waiting += [(at, True), *([(end + 1, False)] if text[at:end] in single else [])]
    return False


def asks(words: Sequence[str]) -> bool:
    """Whether it is a request in the form of a question."""
    return bool(_compiled("{ask}").search(" ".join(words)))


@cache
def _entries(sections: frozenset[str]) -> tuple[frozenset[str], list[str]]:
    lists = [_LISTS[name] for name in sorted(sections)]
    single = frozenset(word for entries in lists for word in entries["words"].split())
    return single, [phrase for entries in lists for phrase in entries["phrases"]]


@cache
def _compiled(phrase: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{_spelt_out(phrase)}) ")


@cache
def _ways(phrase: str) -> list[re.Pattern[str]]:
    """Each of its alternatives, since the first that fits need not be the one that leads on."""
    bars = [bar.start() for bar in re.finditer(r"\|", phrase)]
    outer = [at for at in bars if phrase.count("(", 0, at) == phrase.count(")", 0, at)]
    return [_compiled(phrase[start + 1 : end]) for start, end in pairwise([-1, *outer, len(phrase)])]


def _spelt_out(phrase: str) -> str:
    return re.sub(r"\{([a-z]+)\}", lambda term: f"(?:{_spelt_out(_LISTS['terms'][term[1]])})", phrase)
