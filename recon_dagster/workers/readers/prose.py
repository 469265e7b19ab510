"""Sentences around a statement that may change its figures. The rules point at them, and a person reads."""

import re
from collections.abc import Sequence
from dataclasses import replace

from recon_dagster.core.text import folded, one_line
from recon_dagster.workers.models import Statement
from recon_dagster.workers.names import words
from recon_dagster.workers.readers.lines import DAY_UNIT, Numbered, is_prose

_TIME_OR_MONEY = re.compile(
    rf"\d{DAY_UNIT}|[€$£]|\b(?:days?|jours?|journees?|hours?|heures?|rate|tarif|tjm|cost|cout|amount|montant)\b"
)
_ABSENCE = re.compile(r"\b(?:off|absente?|absence|sick|leave|left|conges?|malad\w+|partie?|quitte)\b")
_CHANGE = re.compile(
    r"\b(?:correction|corrig(?:er|ez)|rectifi\w+|erratum|actually|en fait|instead|au lieu|should be|mistake"
    r"|deduct|remove|ignore|exclude|add|dedui\w+|retire[rz]|enleve[rz]|ajoute[rz])\b|\b(?:not|pas|non) \d"
)
_LONGEST_QUOTE = 200


def with_doubts(statements: Sequence[Statement], texts: Sequence[Numbered]) -> list[Statement]:
    """`texts` are the lines of the message with the figures, and of any newer one."""
    names = [{word for claim in s.claims for word in words(claim.name) if len(word) > 2} for s in statements]
    doubts: list[list[str]] = [[] for _ in statements]
    for _, text in (line for line in texts if is_prose(line[1])):
        plain = folded(text)
        capitalised = set(words(" ".join(word for word in re.findall(r"\w+", text) if word[0].isupper())))
        named = [own for own, known in zip(doubts, names, strict=True) if capitalised & known]
        changes, measures = _CHANGE.search(plain), _TIME_OR_MONEY.search(plain)
        if (changes and measures) or (named and (changes or measures or _ABSENCE.search(plain))):
            for own in named or doubts:
                own.append(one_line(text, _LONGEST_QUOTE))
    return [replace(statement, doubts=own) for statement, own in zip(statements, doubts, strict=True)]
