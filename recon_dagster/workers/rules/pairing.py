"""Pairs the client's claims with BoondManager's workers, only where that is certain."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from recon_dagster.core.canonical import digest
from recon_dagster.workers.models import Claim, Statement
from recon_dagster.workers.models.boond import Consultant
from recon_dagster.workers.models.names import person_key, ranked, words

_SUGGESTIONS = 5
_BESIDE_A_NAME = frozenset(
    ["m", "mr", "mrs", "ms", "miss", "mme", "mlle", "monsieur", "madame", "dr", "ext", "externe", "external"]
)


@dataclass(frozen=True)
class Pairing:
    """One worker. `key` is the same on every run, and is what a person's answer is remembered by."""

    key: str
    claims: Sequence[Claim] = ()
    consultant: Consultant | None = None
    suggestions: Mapping[str, str] = field(default_factory=dict)
    is_ambiguous: bool = False
    is_linked: bool = False  # a person has said who this is


def pair_workers(
    statement: Statement, consultants: Sequence[Consultant], aliases: Mapping[str, str]
) -> list[Pairing]:
    by_id = {consultant.resource_id: consultant for consultant in consultants}
    index = _Index(consultants, statement.claims)
    paired: dict[str, list[Claim]] = defaultdict(list)
    unpaired: list[tuple[str, Claim, set[str]]] = []
    for key, claim in _keyed(statement):
        fits = {aliases[key]} if aliases.get(key) in by_id else index.fits(claim)
        if len(fits) == 1 and fits <= by_id.keys():
            paired[fits.pop()].append(claim)
        else:
            unpaired.append((key, claim, fits & by_id.keys()))
    free = {id_: consultant.label for id_, consultant in by_id.items() if id_ not in paired}
    pairings = [
        Pairing(f"resource:{id_}", claims, by_id[id_], is_linked=id_ in aliases.values())
        for id_, claims in paired.items()
    ]
    for key, claim, fits in unpaired:
        likely = sorted(fits) or ranked(claim.name, free)
        if claim.worker_id in free and claim.worker_id not in likely:
            likely.insert(0, claim.worker_id)
        suggestions = {id_: _described(by_id[id_]) for id_ in likely[:_SUGGESTIONS]}
        pairings.append(Pairing(key, [claim], None, suggestions, is_ambiguous=bool(fits)))
    unclaimed = (by_id[id_] for id_ in free if by_id[id_].production or by_id[id_].error)
    return pairings + [Pairing(f"resource:{c.resource_id}", (), c) for c in unclaimed]


def _keyed(statement: Statement) -> Iterator[tuple[str, Claim]]:
    """Rows that share a name may come in any order next time, so an answer holds for their figures only."""
    keys = [
        " ".join(filter(None, ("client:" + person_key(c.name), c.worker_id, c.resource_id, c.email.lower())))
        for c in statement.claims
    ]
    repeated = {key for key, count in Counter(keys).items() if count > 1}
    seen: Counter[str] = Counter()
    for key, claim in zip(keys, statement.claims, strict=True):
        if key in repeated:
            key = f"{key} #{digest(statement.period, claim.days, claim.cost)[:8]}"
            seen[key] += 1
            key = f"{key}-{seen[key]}"
        yield key, claim


class _Index:
    def __init__(self, consultants: Sequence[Consultant], claims: Sequence[Claim]) -> None:
        self._words = {c.resource_id: set(words(c.name)) for c in consultants}
        self._names: dict[str, set[str]] = defaultdict(set)
        self._labels: dict[str, set[str]] = defaultdict(set)
        for consultant in consultants:
            self._names[person_key(consultant.name)].add(consultant.resource_id)
            for label in (consultant.reference, f"COMP{consultant.resource_id}", *consultant.emails):
                self._labels[label.lower()].add(consultant.resource_id)
        self._names.pop("", None)
        self._labels.pop("", None)
        # A bare number may be the client's own numbering, unless the names that are certain bear it out.
        votes = [
            bool(named & self._labelled(claim.worker_id))
            for claim in claims
            if claim.worker_id.isdigit() and (named := self._names.get(person_key(claim.name)))
        ]
        self._shares_numbers = sum(votes) >= 2 and sum(votes) > 0.8 * len(votes)

    def fits(self, claim: Claim) -> set[str]:
        """Everyone whom the claim could mean. An id that contradicts the name means both."""
        named = self._names.get(person_key(claim.name)) or self._names.get(bare_key(claim.name), set())
        identified = {claim.resource_id} - {""}
        for label in (claim.email, claim.worker_id, claim.name):
            found = self._labelled(label)
            if label.isdigit() and label != claim.name and not self._shares_numbers:
                found = {id_ for id_ in found if _shortens(words(claim.name), self._words[id_])}
            identified |= found
        return identified if identified and identified <= named else identified | named

    def _labelled(self, label: str) -> set[str]:
        return self._labels.get(label.lower(), set()) | ({label} & self._words.keys())


def bare_key(name: str) -> str:
    return " ".join(word for word in person_key(name).split() if word not in _BESIDE_A_NAME)


def _shortens(one: Collection[str], other: Collection[str]) -> bool:
    """Whether two names differ only by initials or a word left out, as "A. Le Saule" and "Anaïs Le Saule"."""
    return any(
        set(short) & set(full) and all(any(word.startswith(part) for word in full) for part in short)
        for short, full in ((one, other), (other, one))
    )


def _described(consultant: Consultant) -> str:
    details = [consultant.reference or f"id {consultant.resource_id}", *consultant.emails[:1]]
    return f"{consultant.label} ({', '.join(details)})"
