"""When two spellings are one name for certain, and how alike they are when they are not."""

import re
from collections.abc import Mapping

from recon_dagster.core.suggestions import likest
from recon_dagster.core.text import folded

# Letters that Unicode does not split into a base and an accent, and apostrophes, which people leave out.
_PLAIN = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i", "'": "", "’": ""})


def words(name: str) -> list[str]:
    return re.findall(r"(?:[^\W_]|[+#])+", folded(name).translate(_PLAIN))


def person_key(name: str) -> str:
    """Equal across accents, case, hyphens and word order."""
    return " ".join(sorted(words(name)))


def project_key(name: str) -> str:
    """As for a person, but a number or letter stays with its word: "Lot 1 Phase 2" is not "Phase 1 Lot 2"."""
    return " ".join(sorted(re.split(r" (?!(?:\d+|\w)\b)", spelling(name))))


def spelling(name: str) -> str:
    """Equal across accents, case and hyphens, but not word order."""
    return " ".join(words(name))


def ranked(name: str, candidates: Mapping[str, str], **options: int) -> list[str]:
    return likest(person_key(name), {id_: person_key(other) for id_, other in candidates.items()}, **options)
