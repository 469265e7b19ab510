"""The questions that arise when deliveries are set against each other and against the books."""

from collections.abc import Mapping, Sequence

from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import quoted
from recon_dagster.core.text import listed
from recon_dagster.dividends.models import DeliveredFile, Movement, Side
from recon_dagster.dividends.rules.comments import cash

ACCOUNT, SECURITY, WHICH_EVENT = "unknown_account", "unknown_security", "which_event"
OTHER_SIDES_FILE, UNRECOGNISED_FILE = "other_sides_file", "unrecognised_file"
NONE, SET_ASIDE = "none", "set_aside"
_FILE_CHOICES = {
    SET_ASIDE: "It does not belong here. Count none of this source's files.",
    "counts": "It belongs here, and counts.",
}


def repeated_row(leg: str, row: Movement, original: Movement) -> Question:
    return _about(
        row,
        "repeated_row",
        f"{leg}: {_described(row)} equals {_place(original)}. Was it sent again, or paid again?",
        {"sent_again": "It is the same payment, and counts once.", "paid_again": "It is a second payment."},
        original,
        profile_line='mode = "restate"  # or "incremental", if files never repeat a row',
    )


def later_row(leg: str, row: Movement, earlier: Movement, rivals: int) -> Question:
    choices = {"correction": "It replaces the earlier row.", "further": "It adds to what came before."}
    if rivals > 1:
        choices["restatement"] = "It replaces all of the leg's earlier rows of its type."
    return _about(
        row,
        "later_row",
        f"{leg}: {_described(row)} follows {_described(earlier)}. Is it a correction, or a further payment?",
        choices,
        earlier,
        profile_line='mode = "restate"  # or "incremental", if files only add',
    )


def left_out(leg: str, row: Movement, later: DeliveredFile) -> Question:
    return _about(
        row,
        "left_out_row",
        f"{leg}: {later.name} repeats earlier rows, but not {_described(row)}. "
        "Was it withdrawn, or only left out?",
        {"withdrawn": "It no longer counts.", "left_out": "It still counts."},
        profile_line='mode = "snapshot"  # or "restate", if a file may leave legs out',
    )


def unpaid_row(leg: str, row: Movement) -> Question:
    return _about(
        row,
        "unpaid_row",
        f"{leg} has been paid, but {_described(row)} is marked {quoted(row.stated_status)}. "
        "Does it take cash back?",
        {"takes_back": "The cash has gone back, or will.", "changes_nothing": "The payment stands."},
    )


def two_sources(first: Movement, second: Movement) -> Question:
    one, other = sorted((first.file.source, second.file.source))
    return Question(
        other,
        "two_sources",
        one,
        f"{one} and {other} report equal cash on one leg. Do they report the same payments?",
        {"same": "Yes. Count such a payment once.", "separate": "No. Each pays its own, and they add up."},
        rows=[first.source, second.source],
        row_count=1,
        cash=second.cash,
    )


def which_event(row: Movement, thing: str, events: Sequence[str]) -> Question:
    return Question(
        row.file.source,
        WHICH_EVENT,
        thing,
        f"{_described(row)} fits the events {listed(events)}. Which one is it part of?",
        {event: f"It is part of event {event}." for event in events} | {NONE: "None of these."},
        rows=[row.source],
        cash=row.cash,
    )


def unknown_name(source: str, kind: str, name: str, partners: Sequence[str]) -> Question:
    noun, file = ("account", "accounts.csv") if kind == ACCOUNT else ("security", "securities.csv")
    return Question(
        source,
        kind,
        name,
        f"The books have no {noun} {quoted(name)}, but its rows fit {quoted(partners[0])}. "
        f"Is it the same {noun}?",
        {partner: f"It is the books' {partner}." for partner in partners}
        | {NONE: f"No, it is another {noun}."},
        takes_text=True,
        profile_line=f"# Or as a row of reference/dividends/{file}:\n# {name},{partners[0]}",
    )


def other_sides_file(file: DeliveredFile) -> Question:
    other = "custody" if file.side == Side.BOOKS else "the books"
    text = f"{file.name} has the layout of a file from {other}. Was it dropped in the wrong folder?"
    return Question(file.source, OTHER_SIDES_FILE, "", text, _FILE_CHOICES)


def unrecognised_file(file: DeliveredFile, has_rows: bool) -> Question:
    other = "custody's" if file.side == Side.BOOKS else "the books'"
    found = f"none of its rows is recognised as {other}" if has_rows else "it has no dividend rows"
    text = f"{file.name} comes from a new source, and {found}. Is it the right file?"
    return Question(file.source, UNRECOGNISED_FILE, "", text, _FILE_CHOICES)


def _about(
    row: Movement, kind: str, text: str, choices: Mapping[str, str], *others: Movement, profile_line: str = ""
) -> Question:
    return Question(
        row.file.source,
        kind,
        f"row {row.row} of {row.file.sha256()[:12]}",
        text,
        choices,
        lasting=True,
        profile_line=profile_line,
        rows=[movement.source for movement in (*others, row)],
        row_count=1,
        cash=row.cash,
    )


def _described(row: Movement) -> str:
    dated = f" of {row.day}" if row.day else ""
    kind = (row.type or "row").replace("_", " ")
    return f"the {kind} of {cash(row.net, row.currency)} {row.currency or ''}{dated} ({_place(row)})"


def _place(row: Movement) -> str:
    return f"{row.file.name}, row {row.row}"
