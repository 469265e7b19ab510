import os
from datetime import date, timedelta
from decimal import Decimal
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from recon_dagster_tests.dividends.files import checked, leg, table

# More seeds try more histories.
SEEDS = int(os.environ.get("RECON_TEST_SEEDS", 2))

FAULTS = {
    "amount_mismatch": lambda row: [
        {**row, "GrossAmount": row["GrossAmount"] + 1, "NetAmount": row["NetAmount"] + 1}
    ],
    "date_mismatch": lambda row: [{**row, "PaymentDate": "2025-06-30"}],
    "currency_mismatch": lambda row: [{**row, "Currency": "CHF"}],
    "missing_record": lambda row: [],
    None: lambda row: [row],
}
cents = st.integers(100, 10**12).map(lambda number: Decimal(number) / 100)
few_legs = st.dictionaries(
    st.tuples(st.sampled_from(["1", "01", "a b", "é/ü", "x'y"]), st.sampled_from(["007", "7", "B"])),
    st.tuples(cents, st.sampled_from(list(FAULTS))),
    min_size=1,
    max_size=8,
)
# A check costs the same at any size, so each example holds five plans, under keys of their own.
planted = st.tuples(*[few_legs] * 5).map(
    lambda plans: {
        (f"{key}{number}", account): own
        for number, plan in enumerate(plans)
        for (key, account), own in plan.items()
    }
)
ONLY_DIGITS = {("1", "7"): (Decimal(5), None), ("01", "007"): (Decimal(5), "amount_mismatch")}


def sides(plan):
    books = [
        leg(key, account, gross, round(gross * Decimal("0.15"), 2))
        for (key, account), (gross, _) in plan.items()
    ]
    return books, [
        row for booked, (_, fault) in zip(books, plan.values(), strict=True) for row in FAULTS[fault](booked)
    ]


def halves(row):
    amounts = ("GrossAmount", "WithholdingTax", "NetAmount")
    part = dict(zip(amounts, (Decimal("0.30"), Decimal("0.10"), Decimal("0.20")), strict=True))
    return [row | part, row | {name: row[name] - part[name] for name in amounts}]


@settings(max_examples=5)
@given(planted)
@example(plan=ONLY_DIGITS)
def test_every_planted_break_is_found_and_its_causes_add_up(tmp_path, plan):
    found = checked(tmp_path, *sides(plan))["breaks_found"]
    legs = {(b["coac_event_key"], account, b["break_type"]) for b in found for account in b["accounts"]}
    assert legs == {(*where, fault) for where, (_, fault) in plan.items() if fault}
    for b in (b for b in found if b["causes"]):
        difference = Decimal(b["custody_value"] or 0) - Decimal(b["nbim_value"] or 0)
        assert sum(Decimal(cause["amount"]) for cause in b["causes"]) == difference


@settings(max_examples=3)
@given(planted, st.randoms(use_true_random=False))
def test_row_order_and_splitting_a_leg_change_nothing_and_a_file_agrees_with_itself(tmp_path, plan, random):
    books, custody = sides(plan)
    split = [part for row in custody for part in (halves(row) if random.random() < 0.5 else [row])]
    shuffled = [random.sample(rows, len(rows)) for rows in (books, split)]
    plainly, changed = checked(tmp_path, books, custody), checked(tmp_path, *shuffled)
    for part in ("breaks_found", "classified_breaks", "observations"):
        assert changed[part] == plainly[part]
    assert checked(tmp_path, shuffled[1], shuffled[1])["agrees"]


def history(random):
    """Books, and the movements of an account that pays them exactly, as (day, row)."""
    books, movements = [], []
    for number in range(8):
        isin, account = f"US00000000{number % 4}1", f"A{random.randint(1, 2)}"
        day = date(2025, 3, 3) + timedelta(weeks=4 * (number // 4), days=number % 5)
        gross, tax = Decimal(random.randint(50_000, 900_000)) / 100, Decimal(random.randint(1, 7000)) / 100
        books.append(leg(f"E{number}", account, gross, tax, ISIN=isin, PaymentDate=day.isoformat()))
        own = [("Dividend", gross), ("Withholding Tax", -tax)]
        if number % 4 == 3:
            own = [("Dividend", gross + 1), ("Reversal", -gross - 1), *own]
        for kind, amount in own:
            row = {"Date": day.isoformat(), "Type": kind, "ISIN": isin, "Account": account, "Currency": "USD"}
            movements.append((day, row | {"Amount": amount, "Reference": f"T{len(movements)}"}))
    return books, movements


def cut(random, movements, feed, has_references):
    """Regular feeds end each file with a day. A ragged one cuts anywhere, and repeats rows at random."""
    rows = [
        row if has_references else row | {"Reference": None}
        for _, row in sorted(movements, key=lambda m: m[0])
    ]
    rows = [{heading: value for heading, value in row.items() if value is not None} for row in rows]
    days = [at for at in range(1, len(rows)) if rows[at]["Date"] != rows[at - 1]["Date"]]
    ends = [*sorted(random.sample(range(1, len(rows)) if feed == "ragged" else days[1:], 2)), len(rows)]
    starts = {
        "delta": [0, *ends[:-1]],
        "cumulative": [0, 0, 0],
        "rolling": [0, *([0, *days][days.index(end) - 1] for end in ends[:-1] if end in days)],
        "ragged": [0, *(max(end - random.randint(0, 3), 0) for end in ends[:-1])],
    }[feed]
    return [random.sample(rows[start:end], end - start) for start, end in zip(starts, ends, strict=True)]


@pytest.mark.parametrize("has_references", [True, False])
@pytest.mark.parametrize("feed", ["delta", "cumulative", "rolling", "ragged"])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_however_a_history_is_cut_it_gives_the_same_legs_or_a_question(tmp_path, seed, feed, has_references):
    random = Random(f"{seed} {feed} {has_references}")
    books, movements = history(random)
    result = checked(tmp_path, books, *cut(random, movements, feed, has_references))
    # The books are the history's own legs, so any break would be another leg.
    assert result["breaks_found"] == []
    assert result["agrees"] or (feed == "ragged" and result["questions"])


def other(row, heading, value):
    return [row | {heading: value}]


TAMPERINGS = {
    "figure": lambda row: other(row, "Amount", row["Amount"] + Decimal("0.01")),
    "sign": lambda row: other(row, "Amount", -row["Amount"]),
    "currency": lambda row: other(row, "Currency", "CAD"),
    "date": lambda row: other(row, "Date", (date.fromisoformat(row["Date"]) + timedelta(days=3)).isoformat()),
    "no date": lambda row: other(row, "Date", ""),
    "account": lambda row: other(row, "Account", "A9"),
    "no account": lambda row: other(row, "Account", ""),
    "moved": lambda row: other(row, "Account", "A1" if row["Account"] == "A2" else "A2"),
    "security": lambda row: other(row, "ISIN", "US0000000099"),
    "known status": lambda row: other(row, "Status", "Pending"),
    "unknown status": lambda row: other(row, "Status", "Paid?"),
    "known type": lambda row: other(row, "Type", "Interest"),
    "unknown type": lambda row: other(row, "Type", "Dividend accrual"),
    "dropped": lambda row: [],
    "repeated": lambda row: [row, row],
    "column": lambda row: other(row, "Clawback", "yes"),
    "remark": lambda row: other(row, "Comment", "Subject to recall"),
    "sentence": lambda row: [row, {"Date": "The payment above was recalled"}],
}


@pytest.mark.parametrize("seed", range(max(SEEDS // 2, 1)))
@pytest.mark.parametrize("tampering", TAMPERINGS)
def test_no_change_that_matters_agrees(tmp_path, tampering, seed):
    random = Random(f"{tampering} {seed}")
    books, movements = history(random)
    rows = [row | {"Status": "Paid"} for _, row in movements]
    at = random.choice(
        [at for at, row in enumerate(rows) if row["Type"] == "Dividend" and row["ISIN"][-2] != "3"]
    )
    rows[at : at + 1] = TAMPERINGS[tampering](rows[at])
    assert not checked(tmp_path, books, rows)["agrees"]


@pytest.mark.parametrize("seed", range(2 * SEEDS))
def test_no_harmless_change_alters_the_result(tmp_path, seed):
    random = Random(seed)
    books, movements = history(random)
    case, spelling = (
        random.choice([str.upper, str.lower]),
        random.choice(["%d.%m.%Y", "%d-%b-%Y", "%B %d %Y"]),
    )
    rows = [
        row
        | {"Status": case("Paid"), "Type": case(row["Type"]), "Account": f" {case(row['Account'])}"}
        | {
            "Date": day.strftime(spelling),
            "Amount": f"{row['Amount']:,.2f}".translate(str.maketrans(",.", ".,")),
        }
        | {"Security Name": "Example Orchards", "Country": "US", "Spare": ""}
        for day, row in random.sample(movements, len(movements))
    ]
    headings = random.sample(list(rows[0]), len(rows[0]))
    lines = table(*({case(heading): row[heading] for heading in headings} for row in rows)).splitlines()
    lines.insert(random.randint(1, len(lines)), "")
    custody = "\n".join(["Dear customer,", "Dividend statement 2025", *lines]).replace(
        ";", random.choice(";\t|")
    )
    result = checked(tmp_path, books, custody)
    assert result["agrees"]
    assert result["deliveries"][1]["net"] == result["deliveries"][0]["net"]
