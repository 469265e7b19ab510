"""From a name to a legal entity. Only a unique exact match settles it; likeness merely suggests."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from recon_dagster.core.suggestions import likest
from recon_dagster.core.text import folded
from recon_dagster.trades.models import Entity

_FORMERLY = r"(?i:formerly|previously|f/?k/?a|f\.k\.a\.?|ex|prev\.?|was|née|originally|renamed from)\b"
FORMER_NAME = re.compile(
    rf"\.?\s*[(\[]\s*{_FORMERLY}(?i:\W*(?:known as|called|named))?\W*((?:[^()\[\]]|\([^()]*\)){{1,150}})[)\]]"
)
_SPELT_OUT = {"ltd": "limited", "co": "company", "corp": "corporation", "inc": "incorporated", "&": "and"}
_SHORTENED = {
    "public limited company": "plc",
    "limited liability partnership": "llp",
    "limited liability company": "llc",
    "designated activity company": "dac",
}
_COMMON = {*_SPELT_OUT.values(), *_SHORTENED.values()}
_SUGGESTIONS = 5


@lru_cache(maxsize=1024)
def normalised(name: str) -> str:
    """Without case, accents, punctuation or a bracketed former name. Ltd is Limited; plc is not."""
    words = re.findall(
        r"[^\W_]+|&", re.sub(r"[.'’]", "", folded(re.sub(r"\.(?=\d)", " ", FORMER_NAME.sub("", name))))
    )
    text = " ".join(_SPELT_OUT.get(word, word) for word in words).removeprefix("the ")
    for long, short in _SHORTENED.items():
        text = text.replace(long, short)
    return text


def choice_key(name: str) -> str:
    """What a person's choice is remembered under. The former name counts: it may be why they chose."""
    return " / ".join(map(normalised, (name, *FORMER_NAME.findall(name))))


def search_words(name: str) -> list[str]:
    """Words of which any spelling of the name, or of its former name, has one."""
    names = (normalised(each).split() for each in (name, *FORMER_NAME.findall(name)))
    distinctive = ([word for word in words if word not in _COMMON] or words for words in names)
    return [next((word for word in words if len(word) > 3), words[0]) for words in distinctive if words]


def _stem(name: str) -> str:
    """A normalised name without its legal form, which people often get wrong."""
    return " ".join(word for word in name.split() if word not in _COMMON)


class Directory:
    def __init__(self, entities: Sequence[Entity]) -> None:
        self._entities = {entity.legal_entity: entity for entity in reversed(entities)}
        self._by_name: dict[str, set[str]] = {}
        for entity in entities:
            for name in (entity.name, *entity.former_names):
                self._by_name.setdefault(normalised(name), set()).add(entity.legal_entity)

    def match(self, name: str) -> str | None:
        """A name and its bracketed former name must not lead to different entities."""
        found = self._exact(name)
        return found.pop() if len(found) == 1 else None

    def suggestions(self, name: str) -> list[Entity]:
        alike = likest(_stem(normalised(name)), self._stems)
        ranked = [*sorted(self._exact(name)), *(code for own in alike for code in sorted(self._by_name[own]))]
        return [self._entities[code] for code in dict.fromkeys(ranked)][:_SUGGESTIONS]

    @cached_property
    def _stems(self) -> dict[str, str]:
        return {name: _stem(name) for name in self._by_name}

    def _exact(self, name: str) -> set[str]:
        names = (name, *FORMER_NAME.findall(name))
        return {code for each in names for code in self._by_name.get(normalised(each), ())}
