"""A statement whose counted figures agree, but which says something else of its days, rows or people."""

import io

import pytest
import xlsxwriter

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.workers.models import Remembered
from recon_dagster.workers.models.boond import Snapshot
from recon_dagster.workers.readers.profiles import Given, WorkersProfile
from recon_dagster.workers.readers.statements import read_statements
from recon_dagster.workers.rules.projects import judge_project
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workers.standin.tenant import weekdays
from recon_dagster_tests.workers.support import DAYS, PERIOD, billed, kinds, statement
from recon_dagster_tests.workers.test_rules import PROJECT, consultant

# Both work from 1 October: Zoé to the 14th, and Léa to the 7th.
SNAPSHOT = Snapshot(PROJECT, [consultant("Zoé Orme", 10, 400), consultant("Léa Orme", 5, 400, id_="2")])
LINES = "- Atlas\nORME Zoé  10j  4000\nORME Léa  5j  2000\n"
SEPTEMBER = weekdays("2025-09")


def monthly(headings="", zoe="", lea="", *more):
    rows = (f"Zoé Orme,10,4000,{zoe}", f"Léa Orme,5,2000,{lea}", *more)
    return f"Project,Worker,Days,Cost,{headings}\n" + "".join(f"Atlas,{row}\n" for row in rows)


def daily(*more, month="", total=False):
    """With `more` days of Zoé's."""
    rows = [*(("Zoé", day) for day in (*DAYS[:10], *more)), *(("Léa", day) for day in DAYS[:5])]
    lines = "".join(f"Atlas,{name} Orme,{day},1,400,{month}\n" for name, day in rows)
    return (
        f"Project,Worker,Date,Days,Cost,Month\n{lines}" + f"Total,,,{len(rows)},{400 * len(rows)}\n" * total
    )


def weekly(*more):
    rows = ("Zoé,10-03,3", "Zoé,10-10,5", "Zoé,10-17,2", "Léa,10-03,3", "Léa,10-10,2", *more)
    cells = (row.replace(",", " Orme,2025-", 1) for row in rows)
    return "Project,Worker,Week ending,Days,Daily rate\n" + "".join(f"Atlas,{row},400\n" for row in cells)


def revised(revision, *more):
    return monthly("Timesheet ID,Revision,Status", "T1,0,Approved", f"T2,{revision},Approved", *more)


def with_text_box(text):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for number, line in enumerate(monthly().splitlines()):
            sheet.write_row(number, 0, line.split(","))
        sheet.insert_textbox("A6", text)
    return content.getvalue()


@pytest.fixture
def judge(tmp_path):
    def judge(content, **given):
        is_book = isinstance(content, bytes)
        path = tmp_path / ("a.xlsx" if is_book else "a.txt" if "- Atlas" in content else "a.csv")
        path.write_bytes(content if is_book else content.encode())
        (read,) = read_statements(InputFile.at(path), Given(PERIOD, **given), WorkersSettings())
        result = judge_project(read, SNAPSHOT, WorkersSettings(), Remembered())
        issues = (*result.issues, *(issue for worker in result.workers for issue in worker.issues))
        said = [*(issue.detail for issue in issues), *(question.text for question in result.questions)]
        return result.status == "passed", " ".join(said)

    return judge


HELD = {
    "title": (
        "Relevé Atlas octobre 2025\n" + daily("2025-09-30"),
        "titled 2025-10: Atlas | Zoé Orme | 2025-09-30",
    ),
    "title of dates": ("Period: 01/10/2025 - 31/10/2025\n" + daily("2025-09-30"), "titled"),
    "title over months": (
        "October\n" + monthly("Month", PERIOD, PERIOD, "Léa Orme,9,3600,2025-09"),
        "titled",
    ),
    "total": (daily("2025-09-30", total=True), "the total includes it"),
    "month column": (daily("2025-09-30", month=PERIOD), "Marked 2025-10"),
    "month column of another": (daily(month="2025-09"), "Marked 2025-09"),
    "stray year": (daily("2024-10-22"), "stands apart"),
    "stray year, filled down": (daily("2024-10-22", "2024-10-23", "2024-10-24"), "stands apart"),
    "stray month": (daily("2025-11-21"), "stands apart"),
    "stray week": (weekly("Zoé,01-24,5"), "stands apart"),
    "second half": ("Period: 16/10/2025 - 31/10/2025\n" + monthly(), "From 2025-10-16 to 2025-10-31"),
    "first days": ("Period,2025-10-01,2025-10-10\n" + monthly(), "states 10 days, and BoondManager has 8"),
    "part in words": (f"Relevé du 1er au 10 octobre 2025\n{LINES}", "to 2025-10-10"),
    "part in a cell": (monthly("Period", *["16/10/2025 - 31/10/2025"] * 2), "From 2025-10-16"),
    "part over days": ("Period: 16/10/2025 - 31/10/2025\n" + daily(), "a row is dated 2025-10-01"),
    "text box": (with_text_box("Merci\nLéa is not to be billed"), "Léa is not to be billed"),
    "later draft": (revised(0, "Léa Orme,3,1200,T2,1,Draft"), "revises a row"),
    "revoked too": (revised(0, "Léa Orme,5,2000,T2,0,Revoked"), "same timesheet"),
    "cancelling row": (monthly("Statut", "Validé", "Validé", "Léa Orme,-5,-2000,Annulé"), "may cancel"),
    "invoiced": (monthly("Status", "Approved", "Invoiced"), "'Invoiced'"),
    "two ids": (monthly("Worker ID", "W1", "W2", "Léa Orme,2,800,W7").replace("5,2000", "3,1200"), "'W7'"),
    "swapped": (monthly("Email", "lea.orme@x.example", "zoe.orme@x.example"), "suggests Léa Orme"),
    "swapped initials": (monthly("Email", "lorme@x.example", "z.orme@x.example"), "suggests Zoé Orme"),
    "revised by another": (revised(1, "Max Aulne,4,1600,T2,0,Approved"), "is another worker's"),
    "revised, but which": (monthly("Revision", "0", "1", "Léa Orme,2,800,0"), "no timesheet id or date"),
    "lone month": (monthly("Month", PERIOD, PERIOD, "Léa Orme,1,400,2025-09"), "stands apart"),
    "lone worker": (monthly("Month", PERIOD, PERIOD, "Max Aulne,9,3600,2025-09"), "stands apart"),
    "lone year": (
        monthly("Year,Month", "2025,10", "2025,10", "Zoé Orme,9,3600,2024,October"),
        "stands apart",
    ),
    "shared id": (monthly("Matricule", "K7", "k7"), "Léa Orme and Zoé Orme share 'k7'"),
    "a stranger's address": (monthly("Email", "zorme@x.example", "max.aulne@x.example"), "somebody else's"),
    "a relative's address": (monthly("Email", "zorme@x.example", "max.orme@x.example"), "somebody else's"),
    "part, month first": ("Period: Oct 16 - Oct 31, 2025\n" + monthly(), "From 2025-10-16 to 2025-10-31"),
    "range of another year": ("Period: Oct 1 - Oct 31, 2024\n" + monthly(), "Oct 31 2024"),
    "range in a comment": (monthly("Comment", "", "Oct 6 - Oct 10"), "Oct 6 - Oct 10"),
    "other ends": (monthly("Start date,End date", *["01/09/2025,31/10/2025"] * 2), "'Start date'"),
    "year": (monthly("Year", "2024", "2024"), "its year is another"),
    "star": (LINES.replace("2000", "2000*"), "the figures: ORME Léa 5j 2000*"),
    "star and sign": (LINES.replace("2000", "2000 €*"), "2000 €*"),
}
PLAIN = {
    "spilling week": daily("2025-09-29", "2025-09-30"),
    "date of the export": daily("2025-09-30") + "Generated on 31/10/2025\nPrinted October 31 2025\n",
    "two months": daily(*SEPTEMBER, total=True),
    "a late start": daily("2025-09-08", "2025-09-10", "2025-09-15"),
    "own month": "October 2025\n" + daily(month="October", total=True),
    "months": monthly("Month", PERIOD, PERIOD, "Zoé Orme,9,3600,2025-09") + "Total,,24,9600\n",
    "weeks": weekly("Zoé,09-19,5", "Zoé,09-26,5"),
    "titled weeks": "October 2025\n" + weekly(),
    "whole month": "Period: 01/10/2025 - 31/10/2025\n" + monthly(),
    "part that holds them": f"Relevé du 1er au 15 octobre 2025\n{LINES}",
    "text box": with_text_box("Relevé octobre 2025\nClient : Navet SA"),
    "earlier draft": revised(1, "Léa Orme,3,1200,T2,0,Rejected"),
    "another timesheet": revised(0, "Léa Orme,3,1200,T3,0,Rejected"),
    "void pair": monthly("Statut", "Validé", "Validé", "Léa Orme,2,800,Annulé", "Léa Orme,-2,-800,Annulé"),
    "all billed": monthly("Status", "Paid", "Invoiced"),
    "own addresses": monthly("Email", "zorme@x.example", "orme@x.example"),
    "year and month": monthly("Year,Month", "2025,October", "2025,10", "Zoé Orme,9,3600,2025,September"),
    "a short first month": monthly(
        "Month", PERIOD, PERIOD, "Zoé Orme,9,3600,2025-09", "Zoé Orme,1,400,2025-08"
    ),
    "revisions of two months": monthly("Month,Revision", *[f"{PERIOD},0"] * 2, "Zoé Orme,9,3600,2025-09,1"),
    "earlier revision": revised(1, "Léa Orme,3,1200,T2,0,Approved"),
    "addresses with codes": monthly("Email", "zoe.orme-ext@x.example", "k4471@x.example"),
    "month first": "Period: Oct 1 - Oct 31, 2025\n" + monthly(),
    "month first, once": "Timesheets from October 1 to 31, 2025\n" + monthly(),
    "day first": "Period: 1 Oct - 31 Oct 2025\n" + monthly(),
    "the month's ends": monthly("Start date,End date", *["01/10/2025,31/10/2025"] * 2),
    "year": monthly("Année", "2025", "2025"),
}


@pytest.mark.parametrize("name", HELD)
def test_a_contradiction_holds_the_project(judge, name):
    content, quotation = HELD[name]
    has_passed, said = judge(content)
    assert not has_passed
    assert quotation in said
    assert "The statement is in" not in said


@pytest.mark.parametrize("name", PLAIN)
def test_its_harmless_twin_passes(judge, name):
    has_passed, said = judge(PLAIN[name])
    assert has_passed, said


def test_a_statement_given_for_another_project_is_held(judge):
    assert "given as 'Borée'" in judge(monthly(), project="Borée")[1]
    assert judge(monthly(), project="projet ATLAS")[0]
    assert judge(monthly(), project="Portal", profiles={"portal": WorkersProfile()})[0]


@pytest.mark.parametrize(("period", "option"), [("", "--period"), (PERIOD, "--project")])
def test_a_refusal_says_where_folders_count(tmp_path, period, option):
    (path := tmp_path / "a.csv").write_text("Worker,Days,Cost\nZoé Orme,10,4000\n", "utf-8")
    with pytest.raises(InputError, match=f"{option} .*`recon check`.* only when `recon run` reads"):
        read_statements(InputFile.at(path), Given(period), WorkersSettings())


def test_a_stored_run_holds_them_too(office):
    rows = statement().replace("cost\n", "cost,email\n").replace("4000", "4000,anselme.cormier@x.example")
    office.drop(f"workers/{PERIOD}/Borée/a.csv", f"Period: 01/10/2025 - 16/10/2025\n{rows}")
    office.settle()
    assert (kinds(office), billed(office)) == (["awaiting_clarification", "days_mismatch", "unread_text"], {})
    (lines,) = office.column("SELECT figures->>'sentences' FROM cases WHERE kind = 'unread_text'")
    assert "given as" in lines
    assert "suggests Anselme Cormier" in lines
