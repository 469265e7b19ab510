"""Files that share entries or figures: what counts twice, what counts once, and what only a person knows."""

import pytest

from recon_dagster_tests.ledgers.files import camt, check, closing_of, kinds, mt940, ofx, paid, table

A, B, C, D = (paid(3 + n, amount, f"INV-100{n}") for n, amount in enumerate(("10", "-25.50", "300", "4.75")))
UP, DOWN, NEXT = [paid(3, "20", name="Alder"), paid(3, "30", name="Elm")], [paid(3, "-50")], [paid(4, "7")]
COFFEE, BUS = paid(4, "-3", name="Coffee"), paid(4, "-2", name="Bus")
ASKED = ["sent_or_paid_again"]


def balanced(payments, opening=1000):
    rows = (
        f"{p.day},{p.amount},{p.reference},{p.name},{closing_of(payments[:at], opening)}\n"
        for at, p in enumerate(payments, 1)
    )
    return "Date,Amount,Reference,Name,Balance\n" + "".join(rows)


def counted(folder, *theirs):
    """How many of their entries count, with the faults and questions."""
    result = check(folder, table([paid(20, "9999")]), *theirs)
    inside = sum(len(match["theirs"]) for match in result["matches"])
    return inside + len(result["unmatched"]["theirs"]), kinds(result, "faults") + kinds(result)


@pytest.mark.parametrize("opened_on", ["250303", "250302"])
def test_numbers_tell_a_balance_that_swings_back_from_a_statement_sent_again(tmp_path, opened_on):
    up, down, again = (
        mt940(*own).replace(":60F:C250303", f":60F:C{opened_on}")
        for own in ((UP, 100, 1), (DOWN, 150, 2), (UP, 100, 3))
    )
    assert counted(tmp_path, up, down, again) == (5, [])
    assert counted(tmp_path, again, up, down, again, up) == (5, [])
    assert counted(tmp_path, up, down, up) == (3, [])


@pytest.mark.parametrize("write", [camt, ofx, balanced])
def test_without_numbers_the_next_balance_tells_or_else_a_person(tmp_path, write):
    swing = write(UP, 100), write(DOWN, 150), write(UP, 100)
    assert counted(tmp_path, *swing) == (3, ASKED)
    assert counted(tmp_path, *swing, write(NEXT, 150)) == (6, [])
    assert counted(tmp_path, *swing, write(NEXT, 100)) == (4, [])


@pytest.mark.parametrize("shared", [[COFFEE, COFFEE], [COFFEE, BUS]])
def test_tables_that_may_be_cut_in_mid_day_are_asked_about(tmp_path, shared):
    pages = table([A, *shared]), table([*shared, C])
    assert counted(tmp_path, *pages) == counted(tmp_path, *pages[::-1]) == (4, ASKED)


def test_references_ids_or_many_equal_entries_leave_no_doubt(tmp_path):
    def with_ids(payments, first):
        return "Date,Amount,Transaction ID\n" + "".join(
            f"{p.day},{p.amount},TX-000{at}\n" for at, p in enumerate(payments, first)
        )

    assert counted(tmp_path, table([A, B, BUS]), table([B, BUS, C])) == (4, [])
    busy = [paid(4, -n) for n in range(1, 6)]
    assert counted(tmp_path, table([A, *busy]), table([*busy, C])) == (7, [])
    assert counted(tmp_path, with_ids([A, BUS, BUS], 1), with_ids([BUS, BUS, C], 2)) == (4, [])
    assert counted(tmp_path, with_ids([A, BUS, BUS], 1), with_ids([BUS, BUS, C], 4)) == (6, [])


def test_an_export_that_lacks_only_its_first_day_is_asked_about(tmp_path):
    whole, short = table([A, B, C]), table([B, C])
    assert counted(tmp_path, whole, short) == (3, ["vanished_entry"])
    assert "vanished_entry" in counted(tmp_path, balanced([A, B, C]), balanced([B, C]))[1]
    assert counted(tmp_path, balanced([A, B, C]), balanced([B, C], 1010)) == (3, [])
    assert counted(tmp_path, whole, "Period: 2025-03-04 to 2025-03-05\n" + short) == (3, [])
    assert counted(tmp_path, whole, table([B, C, D]), table([B, C, D]), table([C, D])) == (4, [])


@pytest.mark.parametrize("write", [balanced, mt940, ofx])
def test_an_export_that_gains_an_earliest_entry_leaves_no_gap(tmp_path, write):
    assert counted(tmp_path, write([B, C]), write([A, B, C, D])) == (4, [])
    assert counted(tmp_path, write([B, C]), write([A, B, C, D], 990)) == (4, [])
    assert counted(tmp_path, write([B, C]), write([A, B, C, D], 995)) == (4, ["gap"])
