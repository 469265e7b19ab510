"""One change that a careful person would care about never agrees. Harmless changes alter nothing."""

import random
import re
from datetime import timedelta
from decimal import Decimal

import pytest

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.ledgers.models import Origin, Side
from recon_dagster.ledgers.readers.cash import read_cash
from recon_dagster.ledgers.rules.reconcile import reconcile
from recon_dagster.ledgers.settings.definition import CashDefinition
from recon_dagster_tests.ledgers.files import FORMATS, IBAN, check, paid, saved
from recon_dagster_tests.ledgers.test_exports import EXPORTS, OURS

NAMES = ("Alder Joinery", "Birch Paper", "Cedar Freight", "Dunlin Software", "Elm Cafe", "Fir Hotels")
HEADINGS = ["Date", "Amount", "Reference", "Name", "Currency", "Account", "Status"]


def month(rng):
    amounts = (Decimal(cents * rng.choice((1, -1))) / 100 for cents in rng.sample(range(100, 900_000), 6))
    days = sorted(rng.sample(range(13, 29), 6))
    return [
        paid(day, amount, f"INV-{rng.randrange(10**5, 10**6)}", name)
        for day, amount, name in zip(days, amounts, NAMES, strict=True)
    ]


def rows_of(payments):
    return [
        HEADINGS.copy(),
        *([str(p.day), str(p.amount), p.reference, p.name, "EUR", IBAN, "Posted"] for p in payments),
    ]


def text_of(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def tampered_tables(rng, payments):
    at = rng.randrange(len(payments))
    payment = payments[at]
    cells = (
        payment.day + timedelta(200), payment.amount + Decimal("0.01"), "INV-7654321", None, "USD",
        "NL00EXMP0000009999", rng.choice(("Pending", "Recalled", "")),
    )  # fmt: skip
    for column, value in (*enumerate(cells), (1, -payment.amount)):
        if value is not None:
            rows = rows_of(payments)
            rows[at + 1][column] = str(value)
            if column == 2:  # someone else's payment of the same amount
                rows[at + 1][3] = "Quince Garage"
            yield text_of(rows)
    rows = rows_of(payments)
    yield text_of(rows[: at + 1] + rows[at + 2 :])
    yield text_of([*rows, rows[at + 1]])
    yield text_of([*row, "Held back" if row is rows[0] else "1.00"] for row in rows)
    yield text_of(rows) + "The last payment was returned unpaid\n"


def outcome(folder, ours, theirs):
    definition = CashDefinition()
    try:
        files = [
            [read_cash(InputFile.at(path), definition.ours, Origin(side))]
            for path, side in zip(saved(folder, ours, theirs), Side, strict=True)
        ]
    except InputError:
        return None
    result = reconcile(*files, definition)
    return result.agrees and [len(account.outcome.matches) for account in result.accounts]


@pytest.mark.parametrize("seed", range(8))
def test_tampered_cash_never_agrees(tmp_path, seed):
    rng = random.Random(seed)
    payments, write = month(rng), FORMATS[seed % 4]
    ours, theirs = text_of(rows_of(payments)), write(payments)
    assert outcome(tmp_path, ours, theirs) == [6]
    for text in tampered_tables(rng, payments):
        assert not outcome(tmp_path, text, theirs), text
    at, lines = rng.randrange(6), theirs.splitlines(keepends=True)
    entry = next(number for number, line in enumerate(lines) if payments[at].reference in line)
    for text in (
        write([p._replace(amount=-p.amount) if p is payments[at] else p for p in payments]),
        write(payments, currency="USD"),
        write(payments, account="NL00EXMP0000009999"),
        "".join(lines[:entry] + lines[entry + 1 :]),
        "".join(lines[: entry + 1] + lines[entry:]),
        "".join(lines[: entry + 1]),
    ):
        assert not outcome(tmp_path, ours, text), text


@pytest.mark.parametrize("seed", range(8))
def test_harmless_changes_to_cash_alter_nothing(tmp_path, seed):
    rng = random.Random(seed)
    payments = month(rng)
    header, *rows = rows_of(payments)
    for row, payment in zip(rows, payments, strict=True):
        row[:2] = f"{payment.day:%d.%m.%Y}", str(payment.amount * (-1) ** seed).replace(".", ",")
        row[2:] = map(rng.choice((str.upper, str.lower)), row[2:])
    order = rng.sample(range(len(header)), len(header))
    shuffled = ([row[at] for at in order] for row in (header, *rng.sample(rows, len(rows))))
    theirs = FORMATS[seed % 4](payments).replace("\n", "\r\n")
    assert outcome(tmp_path, "Cash book export\n\n" + text_of(shuffled, ";"), "\ufeff" + theirs) == [6]


def test_a_tampered_table_never_agrees_by_key_and_a_shuffled_one_does(tmp_path):
    rng = random.Random(1)
    payments, key = month(rng), ("--key", "Reference")
    header, *rows = rows_of(payments)
    ours = text_of([header, *rows])
    assert check(tmp_path, ours, text_of([header, *rng.sample(rows, 6)], "\t"), options=key)["agrees"]
    for text in tampered_tables(rng, payments):
        assert not check(tmp_path, ours, text, options=key)["agrees"], text


@pytest.mark.parametrize("name", EXPORTS)
def test_a_tampered_export_never_agrees(tmp_path, name):
    export = EXPORTS[name]
    row = re.search(r"(?im)^.*birch.*\n", export)
    assert outcome(tmp_path, OURS, export) == [3]
    for changed in (
        "",
        row[0] * 2,
        re.sub(r"(99[.,])95", r"\g<1>59", row[0]),
        row[0].replace("2025", "2024").replace(".25", ".24"),
        f"{row[0]}The payment above was returned unpaid\n",
    ):
        assert not outcome(tmp_path, OURS, export.replace(row[0], changed)), changed
