"""What a later file does to the rows before it, and what is asked where that is open."""

import pytest

from recon_dagster.casebook.answers import list_answers
from recon_dagster.core.errors import ReconError
from recon_dagster.engine.cases import answering
from recon_dagster.engine.cases.story import tell_story
from recon_dagster.engine.contract import Step
from recon_dagster_tests.dividends.files import answer, asked, brief, checked, deliver, leg, table, verdicts

FIRST, SECOND = leg(gross=600, tax=90), leg(gross=400, tax=60)
OTHERS = [leg("E2"), leg("E3")]
PAID, BUY, TAX = {"Status": "Paid"}, leg("", Type="Buy"), leg(gross=0)
BOOKS = [leg(), *OTHERS]


def ref(row, reference):
    return row | {"Transaction Ref": reference}


@pytest.mark.parametrize(
    ("files", "net", "questions"),
    [
        ([[ref(leg(), "T1")], [ref(leg(), "T2")]], "1700", []),
        ([[ref(FIRST, "T1")], [ref(SECOND, "T2")]], None, []),
        ([[ref(FIRST, "T1")], [ref(leg(), "t1")]], None, []),
        ([[ref(leg(), "")], [ref(leg(), "T1")]], None, []),
        ([[ref(FIRST, "000")], [ref(leg(), "000")]], None, ["later_row"]),
        ([[ref(FIRST, "T1"), ref(SECOND, "T1")]], None, []),
        ([[leg(), *OTHERS], [leg()]], None, ["repeated_row"]),
        ([[FIRST, *OTHERS], [leg(), *OTHERS]], None, []),
        ([[FIRST, *OTHERS], [FIRST, SECOND, *OTHERS]], None, []),
        ([[leg(), *OTHERS], [leg(), leg(), *OTHERS]], "1700", []),
        ([[leg(), *OTHERS], OTHERS], None, ["left_out_row"]),
        ([[leg(), *OTHERS], OTHERS, [leg(), *OTHERS]], None, []),
        ([[FIRST], [leg(gross=-600, tax=-90), leg()]], None, []),
        ([[leg(Status="Pending")], [leg(Status="Paid")]], None, []),
        ([[leg(Status="Paid")], [leg(Status="Cancelled")]], None, ["later_row"]),
        ([[leg(tax=350)], [leg(gross=0, tax=-120, PaymentDate="2025-06-20")]], "770", []),
        ([[leg()], [leg(Country="US")]], None, ["two_sources"]),
        (
            [[leg(tax=0), ref(TAX, "T1")], [ref(TAX | {"PaymentDate": "2025-06-20"}, "T1")]],
            None,
            ["later_row"],
        ),
        ([[ref(leg(), "T1"), leg("E2")], [ref(leg("E2"), "T1")]], None, ["left_out_row"]),
        ([[ref(leg(Type="Dividend"), "T1")], [ref(leg(Type="Transfer"), "T1")]], None, ["left_out_row"]),
        (
            [[ref(FIRST, "T1") | PAID, ref(SECOND, "T2") | PAID], [ref(leg(Status="Cancelled"), "T3")]],
            None,
            ["unpaid_row"],
        ),
        (
            [[leg(Type="Div"), leg("E2", Type="Div"), BUY], [leg("E2", Type="Div"), BUY]],
            None,
            ["left_out_row"],
        ),
    ],
    ids=range(22),
)
def test_a_later_file_is_set_against_its_sources_rows(tmp_path, files, net, questions):
    books = [row for row in BOOKS if row["EventKey"] in {paid["EventKey"] for paid in files[0]}]
    result = checked(tmp_path, books, *files)
    expected = [("amount_mismatch", "major", "850", net)] if net else []
    assert (brief(result), asked(result)) == (expected, questions)


def test_a_question_keeps_the_case_open_and_its_answer_can_last_or_be_forgotten(office):
    deliver(office, BOOKS, [FIRST, leg("E2", tax=1), leg("E3")])
    cases, _ = deliver(office, custody=[SECOND], name="rest.csv")
    assert sorted(kind for _, kind in cases) == ["amount_mismatch", "amount_mismatch", "later_row"]
    assert verdicts(office) == {"E1": "questions", "E2": "breaks", "E3": "agrees"}
    assert answer(office, "later_row", "further") == ["amount_mismatch"]
    deliver(office, custody=[leg("E2")], name="mended.csv")
    assert answer(office, "later_row", "always_correction") == []
    assert deliver(office, custody=[leg("E3", tax=1)], name="next.csv")[0] == [("E3", "amount_mismatch")]
    (listing,) = (
        b for b in tell_story(office.workspace, office.cases()[0]["id"]).panel if b.title == "Movements"
    )
    assert [(row[0], row[4], row[7]) for row in listing.rows] == [
        ("books", 850, "yes"),
        ("custody", 850, "no: replaced"),
        ("custody", 999, "yes"),
    ]
    assert "no: replaced" in (office.home / "reports/dividends/E3.md").read_text()
    with office.workspace.warehouse.transaction() as db:
        (lasting,) = (given for given in list_answers(db) if given["thing"] == "*")
        answering.forget(Step(office.workspace, db, "ada"), lasting["id"])
    assert [kind for _, kind in deliver(office)[0]].count("later_row") == 2


def test_overlapping_books_replace_their_legs_and_a_leg_left_out_is_asked_about(office):
    deliver(office, [FIRST, SECOND, *OTHERS, leg("E4")], [leg(tax=1), *OTHERS])
    deliver(office, books=[leg(tax=1), *OTHERS], name="again.csv")
    assert answer(office, "left_out_row", "withdrawn") == []
    assert verdicts(office) == {"E1": "agrees", "E2": "agrees", "E3": "agrees", "E4": "withdrawn"}


def test_two_custodians_never_replace_each_others_rows(office):
    office.configure('[dividends]\ncustody_mode = "restate"')
    deliver(office, [leg()])
    deliver(office, custody=[FIRST], name="north/a.csv")
    assert deliver(office, custody=[SECOND], name="south/a.csv")[0] == []


def test_own_account_names_are_one_question_which_check_also_knows_once_it_is_answered(office, tmp_path):
    books = [leg(f"E{n}", gross=1000 + n) for n in range(10)]
    custody = [row | {"Account": "88-2041"} for row in books]
    office.drop("dividends/custody/north/paid.csv", table(*custody))
    assert [kind for _, kind in deliver(office, books)[0]] == ["unknown_account"]
    assert set(verdicts(office).values()) == {"questions"}
    assert [question["id"] for question in checked(tmp_path, books, custody)["questions"]] == [
        office.cases()[0]["id"]
    ]
    assert answer(office, "unknown_account", "a1") == []
    assert set(verdicts(office).values()) == {"agrees"}
    assert checked(tmp_path, books, custody)["agrees"]


def test_a_new_sources_questions_come_on_its_first_day_only(office):
    def paid(key):
        return leg(key, Status="HLD-3", Desk="7")

    cases, _ = deliver(office, BOOKS, [paid("E1"), paid("E2")])
    assert sorted(kind for _, kind in cases) == ["missing_record", "unknown_status", "unused_columns"]
    answer(office, "unknown_status", "paid")
    assert verdicts(office) == {"E1": "questions", "E2": "questions", "E3": "breaks"}
    answer(office, "unused_columns", "harmless")
    assert deliver(office, custody=[paid("E3")], name="next.csv")[0] == []


def test_a_custody_file_in_the_books_folder_closes_no_case(office):
    custody = [leg(tax=1, Country="US")]
    deliver(office, [leg()], custody)
    cases, _ = deliver(office, books=custody, name="misfiled.csv")
    assert sorted(kind for _, kind in cases) == ["amount_mismatch", "other_sides_file"]
    assert answer(office, "other_sides_file", "set_aside") == ["amount_mismatch"]


def test_an_empty_file_counts_as_delivered_only_from_a_known_source_with_no_leg_due(office, travel):
    office.configure(
        '[casebook]\nexpected = [{ folder = "dividends/custody", by = "09:00", timezone = "UTC" }]'
    )

    def kinds(day, custody):
        travel(f"2025-03-{day}T12:00")
        return sorted(kind for _, kind in deliver(office, custody=custody, name=f"{day}.csv")[0])

    travel("2025-03-13T12:00")
    deliver(office, [leg(), leg("E2", PaymentDate="2025-03-18")])
    assert kinds(13, table()) == ["late_delivery", "unrecognised_file"]
    assert kinds(14, [leg()]) == []
    assert kinds(17, table()) == []
    assert kinds(18, table()) == ["late_delivery"]


def test_custody_waits_a_business_day_for_the_books_and_leaves_no_placeholder(office, travel):
    travel("2025-03-21T12:00")  # a Friday
    assert deliver(office, custody=[leg(None, ISIN="US0000000011")])[0] == []
    travel("2025-03-24T12:00")
    assert deliver(office)[0] == [("US0000000011 2025-03-14", "missing_record")]
    assert deliver(office, books=[leg(ISIN="US0000000011")])[0] == []
    assert verdicts(office) == {"E1": "agrees"}
    assert office.sql("FROM breaks_found") == list((office.home / "reports/dividends").iterdir()) == []


@pytest.mark.pipeline
def test_dagster_forgets_a_placeholder_too(office):
    deliver(office, custody=[leg(None, ISIN="US0000000011")])
    with office.dagster() as instance:
        instance.add_dynamic_partitions("dividends", office.column("SELECT partition_key FROM partitions"))
    office.drop("dividends/books/books.csv", table(leg(ISIN="US0000000011")))
    assert office.run()[0]
    with office.dagster() as instance:
        assert instance.get_dynamic_partitions("dividends") == ["E1"]


def test_a_broken_cross_reference_opens_a_case_and_loses_nothing(office):
    (office.home / "reference/dividends").mkdir()
    (office.home / "reference/dividends/accounts.csv").write_text("account,portfolio\n88-1,\n")
    with pytest.raises(ReconError, match=r"accounts.csv, row 2"):
        deliver(office, [leg()], [leg(account="88-1")])
    assert [case["kind"] for case in office.cases()] == ["unreadable_file"]
    (office.home / "reference/dividends/accounts.csv").write_text("account,portfolio\n88-1,A1\n")
    assert (deliver(office)[0], verdicts(office)) == ([], {"E1": "agrees"})
