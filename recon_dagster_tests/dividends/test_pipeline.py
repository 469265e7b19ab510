import csv
from dataclasses import replace

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.dividends import commands
from recon_dagster.dividends.compare.stages import find_breaks
from recon_dagster.dividends.tables import ALIGNED_CUSTODY, BREAKS_FOUND, CLASSIFIED_BREAKS
from recon_dagster.dividends.workflow import WORKFLOW
from recon_dagster.engine.cases.story import tell_story
from recon_dagster.engine.checks import all_checks
from recon_dagster.engine.compare import BlockedError, compare_partitions, result_digests
from recon_dagster.engine.contract import Run, Writes
from recon_dagster.engine.intake.withdrawals import withdraw
from recon_dagster.workspace.pending import mark_pending
from recon_dagster_tests.dividends.files import deliver, leg, table
from recon_dagster_tests.llm.server import Http, ModelServer
from recon_dagster_tests.released.workspace import stored_rows, unpack

LATE = {"PaymentDate": "2025-03-17"}


def test_no_breaks_is_an_empty_table_and_any_key_has_a_partition(office):
    legs = [leg(key) for key in ("a/b", "a b", "A", "a", "..", "名")]
    assert deliver(office, legs, legs)[0] == []
    assert office.sql("FROM breaks_found") == []
    assert len(set(office.column("SELECT partition_key FROM aligned_custody"))) == 6


@pytest.mark.parametrize("mode", ["restate", "snapshot", None])
def test_a_whole_file_sent_again_reruns_only_the_events_that_it_changes(office, mode):
    office.configure(f'[dividends]\ncustody_mode = "{mode}"' if mode else "")
    legs = [leg(), leg("E2"), leg("E3")]
    deliver(office, legs, [leg(tax=100), *legs[1:]])
    cases, compared = deliver(office, custody=legs[::-1], name="corrected.csv")
    assert (cases, len(compared)) == ([], 1)
    cases, compared = deliver(office, custody=[*legs, leg("E4")], name="third.csv")
    assert (cases, compared) == ([("E4", "missing_record")], ["E4"])


def test_a_wider_snapshot_withdraws_a_leg_of_an_event_that_it_repeats(office):
    office.configure('[dividends]\ncustody_mode = "snapshot"')
    early = {"PaymentDate": "2025-03-03"}
    deliver(office, [leg(), leg(account="A2", **early), leg("E2", **early)], [leg(account="A2", **early)])
    deliver(office, custody=[leg()], name="narrow.csv")
    assert deliver(office, custody=[leg(), leg("E2", **early)], name="wide.csv")[0] == [
        ("E1", "missing_record")
    ]


def test_a_books_only_leg_opens_its_case_after_the_grace_period_though_no_file_comes(office, travel):
    travel("2025-03-14T12:00")  # a Friday, and the first leg's payment date
    assert deliver(office, [leg(), leg(account="A2", PaymentDate="2025-03-20")])[0] == []
    assert office.column("SELECT break_type FROM breaks_found") == ["missing_record"]
    for day, cash in (("16", []), ("17", [850]), ("20", [850]), ("21", [1700])):
        travel(f"2025-03-{day}T12:00")
        office.settle()
        assert [case["cash"] for case in office.cases()] == cash


def test_a_withdrawn_delivery_stops_counting_and_stays_queryable(office):
    office.configure('[dividends]\ncustody_mode = "restate"')
    deliver(office, [leg(), leg("E2")], [leg(), leg("E2")])
    assert deliver(office, custody=[leg(tax=1)], name="wrong.csv") == ([("E1", "amount_mismatch")], ["E1"])
    withdraw(office.workspace, 3, "Sent in error.", "ada")
    assert deliver(office) == ([], ["E1"])
    assert office.column("SELECT net FROM dividend_rows WHERE delivery_id = 3") == [999]


def test_deliveries_apply_in_order_of_arrival_whatever_their_modification_time(office):
    office.configure('[dividends]\ncustody_mode = "restate"')
    deliver(office, [leg()], [leg(tax=1)])
    office.drop("dividends/custody/old.csv", table(leg()), modified=1_600_000_000)
    assert deliver(office)[0] == []


def test_a_copy_of_the_books_in_custody_holds_the_event(office):
    for path in ("books/booked.csv", "custody/north/copy.csv"):
        office.drop(f"dividends/{path}", table(leg()))
    assert [kind for _, kind in deliver(office)[0]] == ["same_file_on_both_sides"]
    assert office.sql("SELECT verdict, matched FROM partitions") == [{"verdict": "held", "matched": 0}]


def test_a_snapshot_reruns_the_events_that_it_omits(office):
    office.configure('[dividends]\ncustody_mode = "snapshot"')
    deliver(office, [leg(), leg("E2")], [leg(), leg("E2")])
    assert deliver(office, custody=[leg()])[0] == [("E2", "missing_record")]


def test_the_same_incremental_file_never_adds_up_twice(office):
    office.configure('[dividends]\ncustody_mode = "incremental"')
    deliver(office, [leg(), leg("E2")], [leg()])
    deliver(office, custody=[leg("E2")])
    assert deliver(office, custody=[leg()], name="again.csv")[0] == []


def test_rows_without_our_key_find_their_event_when_the_books_come_later(office):
    (office.home / "reference/dividends").mkdir()
    (office.home / "reference/dividends/file.toml").write_text(
        'event_columns = ["isin", "payment_date"]\nmode = "restate"'
    )
    assert deliver(office, custody=[leg(None, ISIN="US01")])[0] == []
    assert office.column("SELECT label FROM partitions") == ["US01 2025-03-14"]
    assert deliver(office, books=[leg(ISIN="US01")])[0] == []
    assert office.column("SELECT label FROM partitions") == ["E1"]
    assert deliver(office, custody=[leg(None, ISIN="US01", tax=1)])[0] == [("E1", "amount_mismatch")]


def test_a_critical_file_opens_a_case_until_it_is_replaced(office):
    deliver(office, [leg(), leg("E2")])
    cases, _ = deliver(office, custody=[leg(Currency=None)])
    assert ("dividends/custody/file.csv", "faulty_file") in cases
    assert office.column("SELECT critical FROM breaks_found") == [True]
    assert deliver(office, custody=[leg()], name="mended.csv")[0] == [("E2", "missing_record")]
    assert office.column("SELECT critical FROM breaks_found") == [False]


def test_a_faulty_row_opens_a_case_and_its_event_gets_no_correction(office):
    legs = [leg(), leg("E2"), leg("E3")]
    cases, _ = deliver(office, legs, [leg(gross=5, NetAmount=850, **LATE), *legs[1:]])
    assert ("E1", "faulty_rows") in cases
    assert office.sql("FROM dividend_corrections") == []


def test_corrections_are_approved_and_exported_once(office):
    legs = [leg("=E1"), leg("E2"), leg("E3")]
    deliver(office, legs, [row | LATE for row in legs])
    office.decide(office.cases()[0]["id"], "approve_corrections", "")
    with pytest.raises(ReconError, match="Run `recon run`"):
        commands.export(office.workspace)
    deliver(office, custody=[leg("E3")])
    commands.approve(office.workspace, every_one=True, by="bo")
    with open(commands.export(office.workspace).document["file"], newline="") as file:  # noqa: PTH123
        rows = sorted(csv.DictReader(file), key=lambda row: row["coac_event_key"])
    assert [(row["coac_event_key"], row["approved_by"]) for row in rows] == [("'=E1", "ada"), ("E2", "bo")]
    assert [rows[0][name] for name in ("field", "old_value", "new_value", "reversal")] == [
        "payment_date",
        "2025-03-14",
        "2025-03-17",
        "Set payment_date back to 2025-03-14.",
    ]
    assert commands.export(office.workspace).document["corrections"] == []
    assert len(commands.export(office.workspace, batch=1).document["corrections"]) == 2


def test_a_merged_break_corrects_only_the_fields_that_differ_on_each_account(office):
    books = [leg(ExDate="2025-03-03"), leg(account="A2", ExDate="2025-03-03")]
    deliver(office, books, [books[0] | LATE, books[1] | LATE | {"ExDate": "2025-03-04"}])
    assert office.column("SELECT account || ' ' || field FROM dividend_corrections ORDER BY 1") == [
        "A1 payment_date",
        "A2 ex_date",
        "A2 payment_date",
    ]


def test_a_leg_without_an_account_is_accounted_for(office):
    cases, _ = deliver(office, [leg(), leg(account="A2")], [leg(), leg(account="")])
    assert list(cases) == [("E1", "missing_record")]


def test_a_setting_approves_corrections_unattended(office):
    office.configure("[dividends]\nauto_approve_corrections = true")
    deliver(office, [leg()], [leg(**LATE)])
    assert office.sql("SELECT state, approved_by FROM dividend_corrections") == [
        {"state": "approved", "approved_by": "recon"}
    ]


def test_a_larger_break_elsewhere_changes_an_events_priority_and_nothing_that_is_stored_for_it(office):
    deliver(office, [leg()], [leg(tax=100)])
    assert deliver(office, [leg("E2")], [leg("E2", tax=1)], name="next.csv")[1] == ["E2"]
    assert office.column("SELECT coac_event_key FROM classified_breaks ORDER BY priority") == ["E2", "E1"]
    stored = dict(map(dict.values, office.sql("SELECT partition_key, result_digest FROM partitions")))
    with office.workspace.warehouse.read() as db:
        assert result_digests(db, WORKFLOW, list(stored)) == stored


def test_the_first_releases_breaks_keep_their_categories_and_priorities(tmp_path):
    office, query = unpack(tmp_path), "FROM classified_breaks"
    (before,) = stored_rows(tmp_path / "warehouse.duckdb", query)
    assert len(before) > 1
    assert {tuple(row.values()) for row in office.sql(query)} == before


def test_breaks_are_found_in_the_figures_that_aligned_custody_holds(office):
    deliver(office, [leg()], [leg(tax=100)])
    with office.workspace.warehouse.drafts() as drafts:
        run = Run(office.workspace, ["E1"], drafts)
        with run.read() as db:
            drafts.fill(db, ALIGNED_CUSTODY, "SELECT * REPLACE (7 AS net) FROM warehouse.aligned_custody")
        assert [row["custody_value"] for row in find_breaks(run)["E1"].rows[BREAKS_FOUND]] == ["7"]


RANKED = CLASSIFIED_BREAKS.view
SABOTAGE = [
    *(
        (table, "schema", f"ALTER TABLE {table} ADD extra INTEGER")
        for table in ("aligned_custody", "breaks_found")
    ),
    (
        "classified_breaks",
        "schema",
        f"CREATE OR REPLACE VIEW classified_breaks AS SELECT *, 1 FROM ({RANKED})",
    ),
    ("classified_breaks", "no_duplicates", "INSERT INTO dividend_assessments FROM dividend_assessments"),
    *(
        (table, "no_duplicates", f"INSERT INTO {table} FROM {table}")
        for table in ("aligned_custody", "breaks_found")
    ),
    *(
        (table, "no_blank_key", f"UPDATE {table} SET coac_event_key = ' N/A'")
        for table in ("aligned_custody", "breaks_found")
    ),
    ("breaks_found", "enums", "UPDATE breaks_found SET severity = 'dire'"),
    ("classified_breaks", "enums", "UPDATE dividend_assessments SET category = 'fate'"),
    ("classified_breaks", "critical_rule", "UPDATE breaks_found SET critical = true"),
    ("classified_breaks", "critical_rule", "UPDATE dividend_assessments SET recommended_action = 'auto_fix'"),
    ("breaks_found", "comment_length", "UPDATE breaks_found SET comment = repeat('x', 241)"),
    ("breaks_found", "everything_accounted_for", "DELETE FROM breaks_found"),
    ("breaks_found", "everything_accounted_for", "UPDATE aligned_custody SET net = net + 0.01"),
    ("breaks_found", "everything_accounted_for", "DELETE FROM dividend_rows WHERE event_key = 'E2'"),
]


def test_each_check_fails_on_the_fault_that_it_guards_against(office):
    assert {(check.table.name, check.name) for check in all_checks(WORKFLOW)} == {s[:2] for s in SABOTAGE}
    deliver(office, [leg(), leg("E2")], [leg(tax=1), leg("E2")])
    with office.workspace.warehouse.transaction() as db:
        mark_pending(db, "dividends")
    for table_name, name, statement in SABOTAGE:

        def save(step, outcomes, statement=statement):
            WORKFLOW.writes.after_results(step, outcomes)
            step.db.execute(statement)

        with pytest.raises(BlockedError) as blocked:
            compare_partitions(office.workspace, replace(WORKFLOW, writes=Writes(after_results=save)), ["E1"])
        assert (table_name, name) in [(c.table.name, c.name) for c, faults in blocked.value.faults if faults]


@pytest.mark.parametrize(
    ("reply", "shown"),
    [({"explanation": "A typo.", "severity_view": "minor"}, "A typo."), (Http(400), "model")],
)
def test_the_model_explains_only_the_unexplained_and_changes_nothing(office, reply, shown):
    with ModelServer(reply) as server:
        office.configure(server.toml())
        deliver(office, [leg("Key-1"), leg("Key-2")], [leg("Key-1", tax="153.17"), leg("Key-2", tax=200)])
    (document,) = server.documents
    assert "153.17" in document
    assert "Key-1" not in document
    story = tell_story(office.workspace, office.cases()[0]["id"])
    assert story.case.severity == "major"
    assert story.panel[-1].by_model
    assert shown in story.panel[-1].text


def mapping(**columns):
    return {"columns": [{"field": field, "heading": heading} for field, heading in columns.items()]}


def test_a_proposed_mapping_is_kept_only_if_the_arithmetic_holds_and_a_person_confirms(office, tmp_path):
    unknown = tmp_path / "statement.csv"
    unknown.write_text("Vorgang;Depot;Währung;Brutto;Steuer;Netto\nE1;A1;USD;1000;150;850\n", "utf-8")
    right = {
        "coac_event_key": "Vorgang",
        "account": "Depot",
        "currency": "Währung",
        "gross": "Brutto",
        "tax": "Steuer",
        "net": "Netto",
    }
    wrong = {
        "is not net": right | {"gross": "Steuer", "tax": "Brutto"},
        "invented": right | {"net": "Betrag"},
        "lacks a gross": {name: heading for name, heading in right.items() if name != "gross"},
    }
    for number, (message, columns) in enumerate(wrong.items()):
        with ModelServer(mapping(**columns)) as server, pytest.raises(ReconError, match=message):
            office.configure(server.toml(name=f"model-{number}"))
            commands.propose_profile(office.workspace, unknown, "muster", confirm=True)
    with ModelServer(mapping(**right)) as server:
        office.configure(server.toml())
        commands.propose_profile(office.workspace, unknown, "muster")
        assert not list(office.workspace.reference.rglob("*.toml"))
        commands.propose_profile(office.workspace, unknown, "muster", confirm=True)
    assert "850" not in server.documents[0]
    office.drop("dividends/custody/muster/statement.csv", unknown.read_bytes())
    assert deliver(office, [leg()])[0] == []


def test_without_a_model_a_profile_is_drafted_from_headings_and_values(office, tmp_path):
    unknown = tmp_path / "statement.csv"
    unknown.write_text(
        "Tag;Was;Papier;Depot;Whg;Vorher;Abzug;Nachher;Intern\n"
        "14.03.2025;Dividende;US0000000011;A1;USD;1000,00;150,00;850,00;x\n"
        "17.03.2025;Dividende;US0000000022;A1;USD;10,00;0,00;10,00;x\n"
        "17.03.2025;Sonderfall;US0000000033;A1;USD;0,00;0,00;0,00;x\n"
    )
    draft = commands.propose_profile(office.workspace, unknown, "muster", confirm=True)
    assert draft.document["columns"] == {
        "account": "Depot",
        "isin": "Papier",
        "currency": "Whg",
        "type": "Was",
        "payment_date": "Tag",
        "gross": "Vorher",
        "tax": "Abzug",
        "net": "Nachher",
    }
    assert all(
        line in draft.text() for line in ('# ignore_columns = ["Intern"]', '# ignore = ["Sonderfall"]')
    )
    office.drop("dividends/custody/muster/statement.csv", unknown.read_bytes())
    deliver(office)
    assert office.column("SELECT net FROM dividend_rows WHERE state = 'counted'") == [850, 10]
