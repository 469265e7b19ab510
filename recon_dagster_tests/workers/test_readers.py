import io
from datetime import date
from decimal import Decimal
from email.message import EmailMessage

import pytest
import xlsxwriter

from recon_dagster.core.errors import InputError
from recon_dagster.intake.files import InputFile
from recon_dagster.workers.periods import periods_in
from recon_dagster.workers.readers import given_by_folder, read_statements
from recon_dagster.workers.readers.context import Given
from recon_dagster.workers.settings import WorkersSettings

EMAIL = """Subject: Facturation novembre 2025

Bonjour,

- Projet

NOM Prénom          jours travaillés    coût total

- Atlas - Lot 2

LE SAULE Anaïs      12j                 7200
CORMIER Anselme     20,5j               10 250,50 €

- Borée

LE SAULE Anaïs      7j                  4200

Total:                                  21650,50

Cordialement,
Tél 01 23 45 67 89
"""
READ = {
    "Atlas - Lot 2": [("LE SAULE Anaïs", 12, 7200), ("CORMIER Anselme", 20.5, 10250.5)],
    "Borée": [("LE SAULE Anaïs", 7, 4200)],
}
FIELDGLASS = """Time Sheet ID,Revision #,Time Sheet Status,Worker ID,Last Name,First Name,Time Entry Date,\
Time Sheet Billable Hours,Bill Rate
TS1,0,Approved,WK1,Orme,Zoé,09/30/2025,8,50
TS1,0,Approved,WK1,Orme,Zoé,10/01/2025,8,50
TS1,0,Approved,WK1,Orme,Zoé,10/02/2025,8,50
TS2,0,Approved,WK1,Orme,Zoé,10/06/2025,8,50
TS2,1,Approved,WK1,Orme,Zoé,10/06/2025,4,50
TS3,0,Rejected,WK1,Orme,Zoé,10/13/2025,8,50
"""


@pytest.fixture
def read(tmp_path):
    def read(name, content, period="2025-10", project="", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_statements(
            InputFile.at(tmp_path / name), Given(period, project), WorkersSettings(**settings)
        )

    return read


def figures(statements):
    return {s.project: [(c.name, c.days, c.cost) for c in s.claims] for s in statements}


@pytest.mark.parametrize(
    "text",
    [
        EMAIL,
        EMAIL.replace("- Projet\n", "").replace("NOM Prénom          jours travaillés    coût total", ""),
        EMAIL.replace("Total:                                  21650,50", ""),
        EMAIL.replace("Total:  ", "Total général HT : 39,5j"),
        EMAIL.replace("j  ", " days  ").replace("- Borée", "Project: Borée"),
        EMAIL.replace("j  ", "  "),
        EMAIL.replace("7200", "7,200 EUR"),
        EMAIL.replace("\n- Borée", "Sous-total 17450,50\n- Borée"),
        "FYI\n\n" + "".join(f"> {line}\n" for line in EMAIL.splitlines()),
        EMAIL + "\n-----Original Message-----\n- Borée\nLE SAULE Anaïs 9j 5400\n",
    ],
)
def test_an_email_gives_a_statement_for_each_project(read, text):
    assert figures(read("mail.txt", text)) == READ


@pytest.mark.parametrize("as_html", [False, True])
def test_a_saved_email_is_read_from_its_text_or_its_html(read, as_html):
    message = EmailMessage()
    rows = ("<tr><td>" + line.replace("  ", "</td>\n<td>", 1) + "</td></tr>" for line in EMAIL.splitlines())
    body = f"<style>p {{}}</style><table>{''.join(rows)}</table>" if as_html else EMAIL
    message.set_content(
        body, subtype="html" if as_html else "plain", charset="cp1252", cte="quoted-printable"
    )
    assert figures(read("mail.eml", bytes(message))) == READ


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", EMAIL.replace("21650,50", "21650"), "line 18: the total cost is 21,650, but the workers add up to 21,650.50"),
        ("a.txt", EMAIL.replace("21650,50", "4200"), "the total cost is 4,200"),
        ("a.txt", EMAIL.replace("- Borée", "Et sur Borée"), "line 14: 'Et sur Borée' is neither"),
        ("a.txt", "ORME Zoé 3j 1200", "is under no project"),
        ("a.txt", "Bonjour, voir la pièce jointe.", "no line gives a worker"),
        ("a.csv", "", "the file is empty"),
        ("a.csv", "project,worker,days,cost\n", "no row below the header"),
        ("a.csv", "project,worker,days\nA,Zoé,1\n", "no column for the cost"),
        ("a.csv", "worker,days,cost\nZoé,1,2\n", "row 2: nothing says which project"),
        ("a.csv", "project;worker;days;cost\nA;Zoé;1;1,200\n", "row 2, cost: '1,200' is ambiguous"),
        ("a.csv", "project,worker,days,cost\nA,Zoé,1,5\nTotal,,1,6\n", "row 3: the total"),
        ("a.csv", "project,worker,hours,cost\nA,Zoé,140,5\n", "does not show how many make a day"),
        ("a.csv", "project,month,worker,days,cost\nA,2025-09,Zoé,1,5\n", "for 2025-09, and none is for 2025-10"),
    ],
)  # fmt: skip
def test_a_statement_that_cannot_be_trusted_is_refused_with_its_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_the_month_comes_from_the_user_and_never_from_the_subject(read):
    assert read("octobre 2025.txt", EMAIL, period="")[0].period == "2025-10"
    assert read("octobre 2025.txt", EMAIL, period="2025-09")[0].period == "2025-09"
    for name in ("mail.txt", "TR Facturation novembre 2025.txt", "export 2025-11-03.txt"):
        with pytest.raises(InputError, match="nothing says which month"):
            read(name, EMAIL, period="")
    table = "project,mois,worker,days,cost\nA,09/2025,Zoé,1,5\nA,01/10/2025,Zoé,2,10\n"
    assert [statement.period for statement in read("a.csv", table, period="")] == ["2025-09", "2025-10"]


@pytest.mark.parametrize(
    "text", ["2025-10", "cra_202510_v2", "10-2025", "Octobre 2025", "2025 Oct", "Oct-25"]
)
def test_spellings_of_a_month(text):
    assert periods_in(text) == {"2025-10"}


@pytest.mark.parametrize(
    "folder", ["workers/2025-10/Atlas", "workers/Atlas/octobre 2025", "workers/2025/10/Atlas"]
)
def test_folders_give_the_month_and_the_project(folder):
    assert given_by_folder(folder) == Given("2025-10", "Atlas")


def test_fieldglass_rows_are_cut_to_the_month_and_to_their_latest_live_revision(read):
    (statement,) = read("fg.csv", FIELDGLASS, project="Atlas")
    assert figures([statement]) == {"Atlas": [("Orme Zoé", 2.5, 1000)]}
    assert statement.claims[0].source_rows == [3, 4, 6]
    assert statement.remarks[-2:] == ["Left out 1 row outside 2025-10.", "8 hours count as one day."]
    assert read("fg.csv", FIELDGLASS, project="Atlas", hours_per_day=7)[0].claims[0].days == Decimal("2.8571")
    with pytest.raises(InputError, match="its days fall in 2025-09 and 2025-10"):
        read("fg.csv", FIELDGLASS, period="", project="Atlas")


def test_a_beeline_workbook_prices_overtime_at_its_own_rate(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy"}) as book:
        rows = [
            ["Projet : Atlas"],
            ["Contractor - Last Name, First Name Middle Name", "Work Date", "Earning Code - Code",
             "Operational Timesheets - Units", "Assignment - RT Rate", "Assignment - OT Rate"],
            ["Orme, Zoé", date(2025, 10, 1), "RT", 7.5, 40, 60],
            ["Orme, Zoé", date(2025, 10, 2), "RT", 7.5, 40, 60],
            ["Orme, Zoé", date(2025, 10, 4), "OT", 3.75, 40, 60],
        ]  # fmt: skip
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    assert figures(read("beeline.xlsx", content.getvalue(), period="")) == {
        "Atlas": [("Orme, Zoé", 2.5, 825)]
    }


def test_one_unreadable_cell_costs_only_its_own_worker(read):
    table = "Affaire;Qui;Jours;Montant (USD)\nAtlas;Zoé;douze;1\n;Éloi;2j;\n;Léa;1,5;900\n"
    (statement,) = read("a.csv", table, columns={"worker": ["Qui"]})
    zoe, eloi, lea = statement.claims
    assert "row 2, days: 'douze' is not a number" in zoe.problem
    assert (eloi.days, eloi.problem) == (2, "The statement cannot be read at row 3: it gives no cost.")
    assert (lea.days, lea.cost, lea.currency, lea.problem) == (1.5, 900, "USD", "")


def test_a_statements_own_date_is_not_the_month_worked(read):
    table = "project,date,worker,days,TJM\nA,2025-11-03,Zoé,20,500\n"
    assert figures(read("a.csv", table)) == {"A": [("Zoé", 20, 10000)]}
