from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from recon_dagster_tests.dividends.files import checked, leg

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
planted = st.dictionaries(
    st.tuples(st.sampled_from(["1", "01", "a b", "é/ü", "x'y"]), st.sampled_from(["007", "7", "B"])),
    st.tuples(cents, st.sampled_from(list(FAULTS))),
    min_size=1,
    max_size=8,
)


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


@settings(max_examples=20)
@given(planted)
def test_every_planted_break_is_found_and_its_causes_add_up(tmp_path, plan):
    found = checked(tmp_path, *sides(plan))["breaks_found"]
    legs = {(b["coac_event_key"], account, b["break_type"]) for b in found for account in b["accounts"]}
    assert legs == {(*where, fault) for where, (_, fault) in plan.items() if fault}
    for b in (b for b in found if b["causes"]):
        difference = Decimal(b["custody_value"] or 0) - Decimal(b["nbim_value"] or 0)
        assert sum(Decimal(cause["amount"]) for cause in b["causes"]) == difference


@settings(max_examples=12)
@given(planted, st.randoms(use_true_random=False))
def test_row_order_and_splitting_a_leg_change_nothing_and_a_file_agrees_with_itself(tmp_path, plan, random):
    books, custody = sides(plan)
    split = [part for row in custody for part in (halves(row) if random.random() < 0.5 else [row])]
    shuffled = [random.sample(rows, len(rows)) for rows in (books, split)]
    plainly, changed = checked(tmp_path, books, custody), checked(tmp_path, *shuffled)
    for part in ("breaks_found", "classified_breaks", "observations"):
        assert changed[part] == plainly[part]
    assert checked(tmp_path, shuffled[1], shuffled[1])["agrees"]
