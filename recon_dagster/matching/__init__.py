"""Matches two lists of cash entries by ordered rules. It reads and writes nothing."""

from recon_dagster.matching.models import Detail, Item, Match, Outcome, Pairing, Suggestion
from recon_dagster.matching.patterns import Pattern, find_patterns
from recon_dagster.matching.rules import DEFAULT_RULES, Rule
from recon_dagster.matching.run import match
from recon_dagster.matching.signs import Signs, compare_signs, mirrored

__all__ = [
    "DEFAULT_RULES",
    "Detail",
    "Item",
    "Match",
    "Outcome",
    "Pairing",
    "Pattern",
    "Rule",
    "Signs",
    "Suggestion",
    "compare_signs",
    "find_patterns",
    "match",
    "mirrored",
]
