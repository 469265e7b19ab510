import io
from datetime import date
from decimal import Decimal
from email.message import EmailMessage

import pytest
import xlsxwriter

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.months import periods_in
from recon_dagster.workers.readers.profiles import Given
from recon_dagster.workers.readers.statements import given_by_folder, read_statements
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster_tests.support.outlook import msg, text_property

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
ZOE = "- Atlas\nORME Zoé   10j   4000\n"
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
        ("a.txt", EMAIL.replace("21650,50", "21650"), "line 18: .* is 21,650, but .* up to 21,650.50"),
        ("a.txt", EMAIL.replace("21650,50", "4200"), "the total cost is 4,200"),
        ("a.txt", EMAIL.replace("- Borée", "Et sur Borée"), "line 14: 'Et sur Borée' is neither"),
        ("a.txt", "ORME Zoé 3j 1200", "is under no project"),
        ("a.txt", "Bonjour, voir la pièce jointe.", "no line gives a worker"),
        ("a.txt", ZOE + "PIN Léa 2 900", "line 3: 'PIN Léa 2 900' may be a worker"),
        ("a.txt", ZOE + "- Borée\nPIN Léa 14h 900", "line 4: .* may be a worker"),
        ("a.txt", "Projet : A\n- ORME Zoé 1j 400\n- PIN Léa 2 900", "line 3: .* may be a worker"),
        ("a.txt", "- A\nNom  heures  coût\nORME Zoé  70  4000", "line 2: .* is neither"),
        ("a.txt", "- A\nNom  jours  TJM\nORME Zoé  10j  400", "line 2: .* is neither"),
        ("a.txt", ZOE + "Total octobre 2025   4100", "the total cost is 4,100"),
        ("a.txt", ZOE + "Total hors TVA : 4100 euros à régler", "the total cost is 4,100"),
        ("a.csv", "project,worker,time sheet end date,days,cost\nA,Zoé,2025-11-02,9,5\n", "cannot be split"),
        ("a.csv", "project,name,date,days,cost\nA,Z,2025-09-26,5,5\nA,Z,2025-10-03,5,5\n", "cannot be split"),
        ("a.csv", "", "the file is empty"),
        ("a.csv", "project,worker,days,cost\n", "no row below the header"),
        ("a.csv", "project,worker,days\nA,Zoé,1\n", "no column for the cost"),
        ("a.csv", "worker,days,cost\nZoé,1,2\n", "row 2: nothing says which project"),
        ("a.csv", "project;worker;days;cost\nA;Zoé;1;1,200\n", "row 2, cost: '1,200' is ambiguous"),
        ("a.csv", "project,worker,days,cost\nA,Zoé,1,5\nTotal,,1,6\n", "row 3: the total"),
        ("a.csv", "project,worker,hours,cost\nA,Zoé,140,5\n", "does not show how many make a day"),
        ("a.csv", "project,month,worker,days,cost\nA,2025-09,Zoé,1,5\n", "none is for 2025-10"),
    ],
)  # fmt: skip
def test_a_statement_that_cannot_be_trusted_is_refused_with_its_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    "heading",
    ["- Migration 3D", "- Total Energies Lot 2", "- Day Care Cost Tool", "2. Borée", "**Borée**", "## Borée"],
)
def test_a_heading_is_never_taken_for_a_worker_a_total_or_column_titles(read, heading):
    first, second = read("a.txt", f"{ZOE}{heading}\nPIN Léa  2j  900\n")
    assert (len(first.claims), second.project) == (1, heading.strip("-*#. ").removeprefix("2. "))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", ZOE + "Paiement à 30 jours.\nTerms: 30 days net\nAvenue Foch 12 75016\nTel  01  234"),
        ("a.txt", ZOE + "Total HT : 4 000 €\nTVA : 800\nTotal TTC : 4800\nTotal staff is 1 today"),
        ("a.txt", "- Atlas\nNom   jours   TJM   coût total\nORME Zoé   10j   400   4000"),
        ("a.txt", "- Atlas\nORME Zoé : 10j x 400 = 4 000 €"),
        ("a.txt", "> - Atlas\nD'accord.\n> ORME Zoé 10j 4000"),
        ("a.txt", "Bonjour,\nProjet\tNom\tJours\tCoût\nAtlas\tORME Zoé\t10\t4000\nCordialement,\nJean"),
        ("a.csv", "Nom;Jours;Coût\nProjet : Atlas;;\nORME Zoé;10j;4000 euros\nTotal Atlas;10;4000\n"),
        ("a.csv", "Projet;Nom;Jours;Coût\nAtlas;;;\n;ORME Zoé;10;4000\nAtlas Total;;10;4000\n"),
        ("a.csv", "projet;période;nom;jours;coût\nAtlas;du 01/10/2025 au 31/10/2025;ORME Zoé;10;4000\n"),
        ("a.csv", "project,month,worker,days,hours,hourly rate\nAtlas,October,ORME Zoé,10,80,50\n"),
        ("a.csv", "project,date,worker,days,cost\nAtlas,2025-11-03,ORME Zoé,10,4000.0000000001\n"),
    ],
)  # fmt: skip
def test_other_ways_to_state_the_same(read, name, content):
    assert figures(read(name, content)) == {"Atlas": [("ORME Zoé", 10, 4000)]}


def test_another_currency_is_not_the_default_one(read):
    (statement,) = read("a.txt", "- A\nORME Zoé 1j 400 HUF\nPIN Léa 1j ₽400\nBUIS Éloi 1j 400 HT")
    assert [claim.currency for claim in statement.claims] == ["HUF", "RUB", ""]


def test_an_attached_table_counts_unless_the_message_itself_lists_workers(read):
    def with_table(text):
        message = EmailMessage()
        message.set_content(text)
        message.add_attachment("project,name,days,cost\nAtlas,Zoé,11,4400\n", subtype="csv", filename="r.csv")
        return read("a.eml", bytes(message))[0]

    (claim,) = with_table("Corrigé.\n> - Atlas\n> ORME Zoé 10j 4000").claims
    assert (claim.days, claim.source_text) == (11, "Atlas | Zoé | 11 | 4400")
    assert with_table(ZOE).doubts == ["The attachment 'r.csv'"]


def test_daily_rows_with_days_off_revisions_and_dates_that_only_the_month_settles(read):
    rows = ("10/01/2025,8,0,OK", "10/02/2025,8,0,OK", "10/03/2025,8,0,OK", "10/03/2025,4,1,OK")
    rows += ("10/04/2025,,0,OK", "10/06/2025,8,0,Rejetée par le client")
    table = "worker,rate,date,hours,revision,status\n" + "".join(f"Zoé,50,{row}\n" for row in rows)
    assert figures(read("a.csv", table, project="A")) == {"A": [("Zoé", 2.5, 1000)]}
    assert "gives no hours" in read("a.csv", table.replace(",,", ",n/a,"), project="A")[0].claims[0].problem


def test_projects_whose_names_differ_only_in_order_stay_apart(read):
    statements = read("a.txt", "- AWS vers Azure\nORME Zoé 1j 400\n- Azure vers AWS\nORME Zoé 2j 800")
    assert [s.partition_key for s in statements] == ["2025-10_aws-vers-azure", "2025-10_azure-vers-aws"]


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


@pytest.mark.parametrize(("heading", "figure"), [("Total due", 3900), ("Betrag", 3900), ("Discount", 100)])
def test_an_amount_under_an_unknown_heading_is_asked_about_until_it_is_mapped(read, heading, figure):
    table = f"Project,Name,Days,Rate,Cost Center,{heading}\nAtlas,Zoé Orme,10,400,71002,{figure}\n"
    (unknown,) = read("a.csv", table)[0].unknowns
    assert (unknown.name, unknown.cash) == (heading, figure)
    (statement,) = read("a.csv", table, columns={"cost": [heading]})
    assert statement.claims[0].cost == figure


@pytest.mark.parametrize(
    "sentence",
    [
        "Correction: Zoé did 9 days, not 10.",
        "Zoé was off on the 31st.",
        "Mme Orme était absente vendredi.",
        "Please deduct one day for the strike.",
    ],
)
@pytest.mark.parametrize(
    "layout",
    [
        ZOE + "\n{}\n",
        "{}\n\n" + "".join(f"> {line}\n" for line in ZOE.splitlines()),
        "{}\n\nProject;Name;Days;Cost\nAtlas;Zoé Orme;10;4000\n",
    ],
)
def test_a_sentence_that_may_change_the_figures_is_put_to_a_person(read, layout, sentence):
    (statement,) = read("a.txt", layout.format(sentence))
    assert (statement.doubts, statement.claims[0].days) == ([sentence], 10)


def test_an_outlook_message_is_read(read):
    content = msg({**text_property("0037", "Relevé"), **text_property("1000", EMAIL)})
    assert figures(read("mail.msg", content)) == READ
