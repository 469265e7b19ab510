"""When two spellings are one name for certain, and how alike they are when they are not."""

import re
from collections.abc import Mapping

from recon_dagster.core.text import folded

# Letters that Unicode does not split into a base and an accent, and apostrophes, which people leave out.
_PLAIN = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i", "'": "", "’": ""})


def words(name: str) -> list[str]:
    return re.findall(r"(?:[^\W_]|[+#])+", folded(name).translate(_PLAIN))


def person_key(name: str) -> str:
    """Equal across accents, case, hyphens and word order."""
    return " ".join(sorted(words(name)))


def project_key(name: str) -> str:
    """As for a person, but numbers keep their order: "Lot 1 Phase 2" is not "Lot 2 Phase 1"."""
    parts = words(name)
    return " ".join([*sorted(w for w in parts if not w.isdigit()), *(w for w in parts if w.isdigit())])


def ranked(name: str, candidates: Mapping[str, str]) -> list[tuple[str, float]]:
    """The candidates' ids, likest first, each with a score out of 100. For suggestions only."""
    from rapidfuzz import fuzz

    key = person_key(name)
    scores = {id_: fuzz.token_ratio(key, person_key(other)) for id_, other in candidates.items()}
    return sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))
