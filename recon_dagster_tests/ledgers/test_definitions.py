import re
import shutil

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.ledgers.readers.definitions import read_definition
from recon_dagster.ledgers.settings.definition import Opening
from recon_dagster_tests.ledgers.files import check, paid, saved, table
from recon_dagster_tests.support import ROOT, recon, recon_json

EXAMPLES = {
    "bank": ("ledger.csv", "statement.sta"),
    "payouts": ("provider.csv", "bank.csv"),
    "positions": ("books.csv", "custodian.csv"),
}


def example(name):
    folder = ROOT / "examples" / "ledgers" / name
    return [folder / file for file in (*EXAMPLES[name], f"{name}.toml")]


@pytest.mark.parametrize(("name", "matches"), [("bank", 5), ("payouts", 2), ("positions", 4)])
def test_the_shipped_examples_agree(tmp_path, name, matches):
    *files, definition = example(name)
    result = recon_json(tmp_path, "check", "ledgers", *files, "--definition", definition)
    assert result["agrees"] and len(result["matches"]) == matches
    assert recon(tmp_path, "check", "ledgers", *files, "--definition", definition).stdout.endswith("agree.\n")


@pytest.mark.parametrize(
    ("toml", "line", "said"),
    [
        ('title = "a"\ngrace_dys = 3', 2, "Did you mean grace_days?"),
        ('title = "a"\ncalendar = "Mars"', 2, "is not a calendar"),
        ('[ours.columns]\ndate = "Day"\namont = "Sum"', 3, "amont is not a field"),
        ('[ours]\n\n[ours.values.status]\nbooked = ["a"]\ngone = ["b"]', 5, "gone is not a meaning"),
        ('[[rules]]\nname = "a"\n[[rules]]\nname = "b"\ntolerance = -1', 5, "greater than or equal to 0"),
        ('[[rules]]\nname = "a"\n\ngroup_ours = ["bach"]', 4, "names 'bach'"),
        ('[[rules]]\nname = "a"\n\n[[rules]]\ndays = 3', 4, "rules.name"),
        ('[ours]\nsigns = "same"', 2, "belongs at the top"),
        ('[accounts."a b"]\nopening = { day = 2025-01-31, ours = "x", theirs = 1 }', 2, "opening.ours"),
        ('key = "Id"\ncompare = ["V:"]', 2, "no tolerance"),
        ('title = "a"\nsigns = same', 2, "not valid TOML"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, toml, line, said):
    with pytest.raises(ReconError, match=re.escape(said)) as raised:
        read_definition(*saved(tmp_path, toml))
    assert re.search(rf"line {line}\b", str(raised.value))


def test_signs_tolerance_and_calendar_apply(tmp_path):
    ours, theirs = table([paid(3, "100.00", "INV-1001")]), table([paid(4, "99.97", "INV-1001")])
    assert not check(tmp_path, ours, theirs)["matches"]
    assert check(tmp_path, ours, theirs, definition="tolerance = 0.05")["matches"][0]["difference"] == "-0.03"
    assert not check(tmp_path, ours, ours, definition='signs = "mirrored"')["matches"]
    before, after = (f"Date,Amount\n2025-04-{day},5\n" for day in (17, 22))
    rule = '[[rules]]\nname = "next day"\ndays = [0, 1]'
    assert not check(tmp_path, before, after, definition=rule)["matches"]
    assert check(tmp_path, before, after, definition=f'calendar = "XECB"\n{rule}')["agrees"]


def test_a_draft_works_as_it_is_and_with_its_comments_taken_in(tmp_path):
    files = example("bank")[:2]
    assert recon(tmp_path, "ledgers", "new", "main", *files).returncode == 0
    assert recon_json(tmp_path, "check", "ledgers", *files, "--definition", "main")["agrees"]
    path = tmp_path / "reference" / "ledgers" / "main.toml"
    assert "is taken" in recon(tmp_path, "ledgers", "new", "main", *files).stderr
    path.write_text(re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", path.read_text()))
    definition = read_definition(path)
    assert (definition.signs, len(definition.rules)) == ("mirrored", 2)
    assert definition.accounts["main"].opening == Opening(day="2025-03-02", ours=-25000, theirs=25000)


def test_drafts_for_a_key_and_for_unknown_headings(tmp_path):
    books = example("positions")[0]
    files = (books, shutil.copy(books, tmp_path))
    recon(tmp_path, "ledgers", "new", "held", *files, "--key", "Account", "--key", "ISIN")
    assert recon_json(tmp_path, "check", "ledgers", *files, "--definition", "held")["agrees"]
    odd = saved(tmp_path, "When,How much\n2025-03-03,5\n", table([paid(3, "5")]))
    assert "'When', 'How much'" in recon_json(tmp_path, "ledgers", "new", "odd", *odd)["definition"]


def entries(*rows):
    return "Date,Amount,Reference,Name,Text,Batch\n" + "".join(f"2025-03-{row}\n" for row in rows)


@pytest.mark.parametrize(
    ("rule", "ours", "fitting", "unfitting"),
    [
        ('equal = ["batch", "day"]', ["03,10,,,,B1"], ["03,10,,,,b1"], ["03,10,,,,B2"]),
        ("tolerance = 0.05", ["03,10,,,,"], ["03,9.95,,,,"], ["03,9.94,,,,"]),
        ("percent = 2", ["03,100,,,,"], ["03,98,,,,"], ["03,97.99,,,,"]),
        ("days = [0, 1]", ["07,10,,,,"], ["10,10,,,,"], ["11,10,,,,"]),
        ("reference = true", ["03,10,INV-004711,,,"], ["03,10,,,for inv4711,"], ["03,10,,,thanks,"]),
        ("names = true", ["03,10,,Alder Joinery Ltd,,"], ["03,10,,ALDER JOIN,,"], ["03,10,,,,"]),
        ('group_ours = "batch"', ["03,4,,,,B1", "04,6,,,,B1"], ["05,10,,,,"], ["05,11,,,,"]),
        ('group_theirs = "day"', ["03,10,,,,"], ["04,4,,,,", "04,6,,,,"], ["04,4,,,,", "05,6,,,,"]),
    ],
)
def test_each_kind_of_rule_matches_what_fits_it_and_nothing_else(tmp_path, rule, ours, fitting, unfitting):
    definition = f'signs = "same"\n[[rules]]\nname = "own"\n{rule}'
    result = check(tmp_path, entries(*ours), entries(*fitting), definition=definition)
    assert result["agrees"] and [match["rule"] for match in result["matches"]] == ["own"]
    assert not check(tmp_path, entries(*ours), entries(*unfitting), definition=definition)["matches"]


@pytest.mark.parametrize("page", ["ledgers.md", "bank-statements.md"])
def test_the_definitions_in_the_manual_are_valid(tmp_path, page):
    shown = re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"))
    assert shown and all(map(read_definition, saved(tmp_path, *shown)))
