"""A commented definition, drafted from two files."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta

from recon_dagster.casebook.questions import Question, merged
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import listed, one_line, toml_text
from recon_dagster.ledgers.models import Side
from recon_dagster.ledgers.readers.keyed.loading import Tables
from recon_dagster.ledgers.rules.reconcile import Result
from recon_dagster.ledgers.settings.definition import CashProfile, KeyedDefinition

_FIELDS = [field for field in CashProfile.FIELDS if not field[-1].isdigit()]
_RULES = """\
# The default rules apply unless you write your own. These are tried in order, and each also asks for the
# same amount and currency. To have the default rules follow yours, set default_rules = true at the top.
# [[rules]]
# name = "reference, less a fee"
# reference = true       # a reference of one side is found in the other's references or text
# days = [0, 5]          # business days from our date to theirs
# tolerance = 0.30
# percent = 3
#
# [[rules]]
# name = "payment run"
# group_ours = ["batch"] # our entries of one batch against one of theirs
"""


def cash_draft(name: str, columns: Mapping[Side, Mapping[str, str] | str], result: Result | None) -> str:
    """`columns` gives each side's headings by field, or a remark. Without a result, a side was not read."""
    is_known = result is not None and any(
        m.ours and m.theirs for a in result.accounts for m in a.outcome.matches
    )
    signs = "auto" if result is None or not is_known else "mirrored" if result.prepared.mirrored else "same"
    lines = [
        f"title = {toml_text(name)}",
        "",
        '# "mirrored" where money coming in has opposite signs on the two sides, "same", or "auto".',
        f'signs = "{signs}"',
        "# Whose business days count: weekdays, a country's code such as GB, or a market's such as XECB.",
        'calendar = "weekdays"',
        "# Business days for which an open item waits for its partner before it becomes a case.",
        "grace_days = 5",
        "# Entries with the same reference or name may differ by this sum. The match shows the difference.",
        "# tolerance = 0.05",
        "# The currency of files that name none.",
        '# currency = "EUR"',
    ]
    for side, own in columns.items():
        lines += ["", f"[{side}]"]
        if isinstance(own, str):
            lines += [f"# {one_line(line)}" for line in own.splitlines()]
            continue
        lines += [
            '# decimal_mark = ","',
            '# date_order = "day-first"',
            "",
            f"[{side}.columns]",
            # Once it is named here, a column of categories would be taken for accounts.
            *(
                f"{'# ' * (field == 'account')}{field} = {toml_text(heading)}"
                for field, heading in own.items()
            ),
            f"# Other fields: {', '.join(field for field in _FIELDS if field not in own)}.",
        ]
    if result:
        lines += [*_accounts(result), *_open_questions(result.questions)]
    return "\n".join([*lines, "", _RULES])


def keyed_draft(name: str, definition: KeyedDefinition, tables: Tables) -> str:
    compare = definition.compare or tables.compared
    lines = [
        f"title = {toml_text(name)}",
        "",
        "# The columns that name a row. They are compared as text.",
        f"key = [{', '.join(map(toml_text, definition.key))}]",
        '# A tolerance follows a colon: "Value:0.01", "Value:0.5%", or days for a date.',
        f"compare = [{', '.join(map(toml_text, compare))}]",
    ]
    for side, names in tables.one_sided.items():
        lines += ["", f"[{side}.columns]", '# Where this side has another heading: Quantity = "Qty"']
        lines += [f"# Only on this side, and not compared: {one_line(listed(names, 40))}."] * bool(names)
    return "\n".join([*lines, ""])


def _accounts(result: Result) -> Iterator[str]:
    """Only accounts that both sides have. Whether the others belong together is an open question."""
    shared = [books for books in result.prepared.books if books.account.ours and books.account.theirs]
    by_name = {books.account.name: books for books in shared}
    for name, books in by_name.items():
        statements = (*books.account.ours, *books.account.theirs)
        names = dict.fromkeys(filter(None, (sent.statement.account for sent in statements)))
        yield from ("", f"[accounts.{'main' if len(by_name) == 1 else toml_text(name)}]")
        yield f"names = [{', '.join(map(toml_text, names))}]  # what the files of either side call it"
        days = [item.entry.day for item in (*books.ours.items, *books.theirs.items) if item.entry.day]
        if days and min(days) > date.min:
            ours, theirs = (f"{own.opening or ZERO:f}" for own in (books.ours, books.theirs))
            yield "# Each side's balance at the end of a day, with its own sign, where its files state none."
            yield f"# opening = {{ day = {min(days) - timedelta(1)}, ours = {ours}, theirs = {theirs} }}"


def _open_questions(questions: Sequence[Question]) -> Iterator[str]:
    for question in merged(questions):
        yield from ("", f"# To decide: {one_line(question.wording)}")
        yield from (f"# {one_line(line)}" for line in question.setting.splitlines())
