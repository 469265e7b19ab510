"""What a paired claim says besides the name that paired it, where that may mean somebody else."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from recon_dagster.core.errors import quoted
from recon_dagster.core.text import listed
from recon_dagster.workers.models import Claim
from recon_dagster.workers.models.boond import Consultant
from recon_dagster.workers.models.names import words
from recon_dagster.workers.rules.pairing import Pairing, bare_key


def identity_remarks(pairings: Sequence[Pairing]) -> Iterator[str]:
    bearers: dict[str, set[str]] = defaultdict(set)
    for name in (pairing.consultant.name for pairing in pairings if pairing.consultant):
        for word in words(name):
            bearers[word].add(name)
    yield from _shared_labels(pairings)
    for pairing in pairings:
        if not (consultant := pairing.consultant) or pairing.is_linked:
            continue
        yield from _longer_names(consultant, pairing.claims)
        known = (consultant.resource_id, f"COMP{consultant.resource_id}", consultant.reference, "")
        own = set(map(str.lower, (*known, *consultant.emails)))
        for field in ("worker_id", "email"):
            stated = {getattr(claim, field).lower(): getattr(claim, field) for claim in pairing.claims}
            labels = sorted(label for key, label in stated.items() if key not in own)
            if labels and len(stated.keys() - {""}) > 1:
                names = listed([quoted(label) for label in sorted(filter(None, stated.values()))])
                yield f"The rows of {names} were added up for {consultant.name}. They may be namesakes."
            for label in labels:
                if other := _better_fit(label, consultant.name, bearers):
                    yield f"{consultant.name}'s row has {quoted(label, 200)}, which suggests {other}."
                elif "@" in label and not _spells(label, consultant.name):
                    yield f"{consultant.name}'s row has {quoted(label, 200)}, which may be somebody else's."


def _shared_labels(pairings: Sequence[Pairing]) -> Iterator[str]:
    """An id or an address is one person's."""
    holders: dict[str, dict[str, str]] = defaultdict(dict)
    for pairing in pairings:
        for label in (label for claim in pairing.claims for label in (claim.worker_id, claim.email)):
            if label and pairing.consultant:
                holders[label.lower()][pairing.key] = pairing.consultant.label
    for label, names in holders.items():
        if len(names) > 1:
            yield f"The rows of {listed(sorted(names.values()))} share {quoted(label, 200)}."


def _spells(address: str, name: str) -> bool:
    """Whether it is made of the name's words, their beginnings and codes, as "zorme2" and "e1001" are."""

    def plain(text: str) -> list[str]:
        return re.sub(r"(?<=[aou])e", "", bare_key(text)).split()  # Müller is also written Mueller

    starts = "|".join(re.escape(word[:end]) for word in plain(name) for end in range(1, len(word) + 1))
    own = re.compile(rf"(?:{starts}){{1,5}}\d*|[a-z]{{0,3}}\d+[a-z]?")
    return all(map(own.fullmatch, plain(re.split(r"[+@]", address)[0])))


def _longer_names(consultant: Consultant, claims: Sequence[Claim]) -> Iterator[str]:
    """Where an id paired them, the client's name may have more words: a middle name, or else a remark."""
    own = words(consultant.name)
    for claim in claims:
        stated = bare_key(claim.name).split()
        more = [part for part in stated if len(part) > 1 and not any(w.startswith(part) for w in own)]
        if more and set(stated) & set(own) and " " in claim.name:
            yield f"The statement calls {consultant.name} {quoted(claim.name, 200)}."


def _better_fit(label: str, name: str, bearers: dict[str, set[str]]) -> str:
    """Another worker whose name an address or a user name spells more fully, as "zoe.orme" or "zorme"."""
    pieces = words(label.partition("@")[0])
    pieces += [
        part
        for piece in pieces
        if piece not in bearers and piece[1:] in bearers
        for part in (piece[0], piece[1:])
    ]

    def fit(name: str) -> tuple[int, int]:
        whole = {word for word in words(name) if len(word) > 2 and word.isalpha() and word in pieces}
        initials = {word[0] for word in words(name) if word not in whole}
        return len(whole), len(initials.intersection(pieces)) if whole else 0

    best = max(sorted({other for piece in pieces for other in bearers.get(piece, ())}), key=fit, default=name)
    return best if fit(best) > fit(name) else ""
