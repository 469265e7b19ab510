"""A household that is clean never stays so after a change that matters, and always does after any other."""

import csv
import io
import random
from datetime import date

import pytest

from recon_dagster.core.errors import InputError

SYMBOLS = ("OAK", "ELM", "FIR", "YEW", "ASH", "BOX")
SLEEVES = "symbol,sleeve\n" + "".join(f"{symbol},Core\n" for symbol in SYMBOLS)
SENTENCES = (
    "Two holdings were left off this list",
    "FIR has not traded since May.",
    "Figures in hundreds",
    "Ces valeurs sont provisoires, merci de patienter.",
    "Superseded, see the second export.",
)


def household(chance):
    rows = []
    for number, symbol in enumerate(SYMBOLS):
        quantity, price = chance.randint(100, 900), chance.randint(20, 90)
        row = {"Account": f"A{number % 2}", "Symbol": symbol, "Quantity": quantity, "Price": price}
        row |= {"Market Value": quantity * price, "Cost Basis": quantity * (price - 1), "Currency": "USD"}
        row |= {
            "Asset Type": "Stock",
            "Status": "Open",
            "As Of": date(2025, 6, 30),
            "Acquired": date(2025, 1, 20),
        }
        rows.append(row)
    totals = {a: sum(row["Market Value"] for row in rows if row["Account"] == a) for a in ("A0", "A1")}
    return rows, "account,reported value\n" + "".join(f"{a},{total}\n" for a, total in totals.items())


def written(rows, above="", below="", separator=","):
    text = io.StringIO()
    table = csv.DictWriter(text, list({name: None for row in rows for name in row}), delimiter=separator)
    table.writeheader()
    table.writerows(rows)
    return f"{above}\n{text.getvalue()}\n{below}\n"


def tampered(rows, chance):
    row, sentence = chance.choice(rows), chance.choice(SENTENCES)
    cells = [
        *(
            (name, row[name] * chance.choice([-1, 0, 2, 10, 100]))
            for name in ("Quantity", "Price", "Market Value")
        ),
        ("Quantity", row["Quantity"] + 5),
        ("Cost Basis", row["Cost Basis"] * chance.choice([-1, 0, 100])),
        ("Cost Basis", f"CHF {row['Cost Basis']}"),
        ("Price", f"€{row['Price']}"),
        ("Currency", chance.choice(["CAD", "JPY"])),
        ("As Of", chance.choice([date(2025, 5, 30), date(2025, 7, 30)])),
        ("Acquired", date(2025, 7, 20)),
        ("Account", chance.choice(["A7", "A1" if row["Account"] == "A0" else "A0"])),
        ("Symbol", "ZZZ"),
        ("Status", chance.choice(["Pending", "Short", "X"])),
        ("Asset Type", chance.choice(["Liability", "Future", "Option"])),
        (chance.choice(["Lien", "Remark", "Value 2"]), chance.choice([250, "disputed"])),
    ]
    for name, value in cells:
        yield written([each | {name: value} if each is row else each for each in rows])
    yield written([each for each in rows if each is not row])
    yield written([*rows, row])
    yield written(rows, above=sentence)
    yield written(rows, below=sentence)


def respelt(rows, chance):
    names = chance.sample(list(rows[0]), len(rows[0]))
    yield written(chance.sample(rows, len(rows)))
    yield written([{name: row[name] for name in names} for row in rows])
    yield written([{name.upper().replace(" ", "_"): value for name, value in row.items()} for row in rows])
    yield written(rows, separator=chance.choice(";\t|"))
    yield written([row | {"As Of": f"{row['As Of']:%d %b %Y}", "Status": "OPEN"} for row in rows])
    yield written([row | {"Market Value": f"${row['Market Value']:,}.00", "Notes": ""} for row in rows])
    yield written(rows, above="Alder household holdings", below="For information only, and not advice.")
    yield written(rows, above="Hello,", below="Thank you.")


@pytest.mark.parametrize("seed", range(5))
def test_no_change_that_matters_is_clean(checked, seed):
    chance = random.Random(seed)
    rows, reported = household(chance)
    assert checked(written(rows), reported, sleeves=SLEEVES)["verdict"] == "CLEAN"
    for table in tampered(rows, chance):
        try:
            verdict = checked(table, reported, sleeves=SLEEVES)["verdict"]
        except InputError:
            continue
        assert verdict != "CLEAN", table


@pytest.mark.parametrize("seed", range(5))
def test_no_harmless_change_alters_the_result(checked, seed):
    def result(table):
        found = checked(table, reported, sleeves=SLEEVES)
        return found | {"positions": sorted(found["positions"], key=lambda position: position["symbol"])}

    chance = random.Random(seed)
    rows, reported = household(chance)
    for table in respelt(rows, chance):
        assert result(table) == result(written(rows)), table
