"""Nothing passes unread: text, statuses and columns, and the answers that set them aside."""

import io
import shutil
from email.message import EmailMessage

import pytest
import xlsxwriter

from recon_dagster.workers import commands
from recon_dagster_tests.workers.support import AGREED, PERIOD, billed, case, decide, kinds

PROJECT = "awaiting_clarification"
LINES = "- Atlas\n" + "".join(f"{name}  {days}j  {cost}\n" for name, (days, cost) in AGREED.items())


def table(heading="", *cells):
    """The figures that agree, with one more column."""
    rows = zip(AGREED.items(), [*cells, "", "", ""], strict=False)
    return f"Project;Worker;Days;Cost;{heading}\n" + "".join(
        f"Atlas;{n};{d};{c};{x}\n" for (n, (d, c)), x in rows
    )


def mail(
    text, subject="Relevé d'octobre", sender="Odile <odile@client.example>", subtype="plain", **attached
):
    message = EmailMessage()
    message["From"], message["Subject"] = sender, subject
    message.set_content(text, subtype=subtype)
    for name, content in attached.items():
        message.add_attachment(
            content.encode(), "application", "octet-stream", filename=name.replace("_", ".")
        )
    return bytes(message)


def workbook(note="", second_sheet="", name=None, look=None, hidden=False, header=""):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet(name)
        for number, line in enumerate(table().splitlines()):
            sheet.write_row(number, 0, line.split(";"))
        sheet.write("D4", 4000, book.add_format(look))
        sheet.set_row(3, options={"hidden": hidden})
        sheet.set_header(header)
        if note:
            sheet.write_comment("C3", note)
        book.add_worksheet("More").write("A1", second_sheet)
    return content.getvalue()


def html(last="4000"):
    rows = [("NOM Prénom", "Jours", "Coût"), *((name, *own) for name, own in AGREED.items())]
    cells = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<p>Bonjour,</p><p>Projet : Atlas</p><table>{cells}</table><p>Cordialement</p>".replace(
        "4000", last
    )


@pytest.fixture
def check(office, tmp_path):
    def check(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return commands.check(office.workspace, tmp_path / name, PERIOD)

    return check


def send(office, name, content):
    office.drop(f"workers/{PERIOD}/{name}", content)
    office.settle()


PLAIN = [
    (
        "a.txt",
        f"Hello Tom,\nHere are the days for October 2025.\n\n{LINES}Total: 42j 21 200 €\nThanks,\nOdile",
    ),
    (
        "a.txt",
        f"Veuillez trouver ci-dessous le relevé du mois d'octobre.\n{LINES}TVA 20% : 4240\nTotal TTC : 25440",
    ),
    (
        "a.txt",
        LINES.replace("4000", "x 400 = 4000")
        + "\nLe 3 nov. 2025, a@b.example a écrit :\n> - Atlas\n> ORME Zoé 9j 1",
    ),
    ("a.eml", mail("Bonjour,\nCi-joint le CRA.\nOdile", "RE: Facturation novembre 2025", cra_csv=table())),
    ("a.eml", mail(html(), subtype="html")),
    ("a.csv", table("Statut", "Validé", "APPROUVÉ", "validee")),
    ("a.csv", table("Expenses", "0", "0,00", "-")),
    ("a.csv", table("Comment", "RAS", "Thanks!")),
    ("a.csv", table("TJM", "6.0E+02", "5e2", "400")),
    ("a.txt", f"How are you?\nPO: PO-4500 012\n{LINES}"),
    ("a.csv", table("Cost Center", "71002")),
    (
        "a.csv",
        f"Timesheet report - October 2025\nClient : Navet SA\n{table()}"
        "Total;;42;21200\nGenerated on 3 Nov 2025",
    ),
    ("a.xlsx", workbook()),
    ("a.xlsx", workbook(name="CRA octobre 2025", header="&LAtlas&RPage &P of &N")),
    ("a.xlsx", workbook(look={"num_format": '#,##0.00\\ "€";[Red]-0', "bg_color": "#DDEEFF"})),
    ("facturation 2025-11 v2.csv", table("Validé", "Oui", "Oui", "Oui")),
    ("a.csv", table("Montant TTC", "8640", "12 000,00 €", "4800")),
    ("a.csv", table("TVA", "20 %", "20%", "0,2")),
    ("a.csv", f"{table()}Total HT;;42;21200\nTVA 20%;;;4240\nTotal TTC;;;25440\n"),
    ("a.csv", table("PO", "NAVET-2025-118", "BC n° 45", "4500012/10")),
    ("a.csv", table("Site", "Aix-en-Provence", "London, UK", "LYON")),
    ("a.txt", LINES.replace("ORME Zoé", "**ORME Zoé**")),
    ("a.csv", table("Fonction", "développeuse senior", "Scrum Master", "DSI")),
    ("a.csv", table("Approved by", "Jean-Marc de La Tour", "PIN, Léa", "lea@client.example")),
    ("a.csv", table().replace("ORME Zoé", "Mme Zoé ORME (EXT)")),
    ("a.eml", mail(f"{LINES}Merci,\nZoé Marchetti", sender="zoe.marchetti@client.example")),
]
HELD = [
    ("a.txt", f"{LINES}Attendez notre feu vert.", "feu vert"),
    ("a.txt", f"Here are the days for September.\n{LINES}", "September"),
    ("a.txt", f"{LINES}- sous réserve", "sous réserve"),
    ("a.txt", f"{LINES}Total (contested): 21200", "contested"),
    ("a.txt", f"These days are not at the agreed cost\n{LINES}", "agreed cost"),
    ("a.txt", f"{LINES}Montants TTC", "TTC"),
    ("a.txt", LINES.replace("4000", "4000 TTC"), "TTC"),
    ("a.txt", LINES.replace("4000", "x 380 = 4000"), "380"),
    ("a.txt", f"{LINES}\n> No invoice before the audit, please.", "audit"),
    ("a.txt", f"{LINES}PO: NOT BEFORE 15/11", "NOT BEFORE"),
    ("a.txt", f"{LINES}PO: pending", "pending"),
    ("a.txt", f"{table()}\nStill, all in all, too dear.", "too dear"),
    ("a.eml", mail(LINES, "Brouillon"), "Brouillon"),
    ("a.eml", mail(LINES, reserves_pdf="%PDF"), "reserves.pdf"),
    ("a.eml", mail("Zoé's line is in doubt.", cra_csv=table()), "in doubt"),
    ("a.eml", mail(html('<font color="red">4000</font>'), subtype="html"), "In red"),
    ("a.csv", table("Status", "Approved", "Approved", "Escalated"), "Escalated"),
    ("a.csv", table("Status", "Approved", "Approved"), "blank status"),
    ("a.csv", table("Rate Component Code", "ST", "ST", "STANDBY"), "STANDBY"),
    ("a.csv", table("Frais", "", "88,10"), "88.10"),
    ("a.csv", table("Notes", "", "Left on the 20th"), "Left on the 20th"),
    ("a.csv", table("Bemerkung", "", "strittig"), "strittig"),
    ("a.csv", table("", "", "to check"), "to check"),
    ("a.csv", table("TJM", "600", "500", "380"), "380"),
    ("a.csv", table("Hours", "96", "160", "8"), "8 hours"),
    ("a.txt", f"{LINES}None of these days are approved", "None"),
    ("a.txt", f"{LINES}Please send the timesheets first.", "first"),
    ("a.txt", f"{LINES}Total: 21200 ?", "Total"),
    ("a.csv", table("PO", "4500", "4500", "not issued yet"), "not issued"),
    ("a.csv", table("Approved by", "Ann", "Ann"), "blank for 'ORME Zoé'"),
    ("a.csv", table("Month", PERIOD, PERIOD, f"{PERIOD} provisional"), "provisional"),
    ("a.csv", table("Date", *["2025-09-30"] * 3), "2025-09-30"),
    ("a.csv", table("TJM", "600", "500", "tbc"), "tbc"),
    ("a.csv", table("Worker ID", "", "", "M0003").replace("ORME Zoé", "PIN Léa"), "PIN Léa"),
    ("a.csv", table("Worker ID", "", "", "M0003").replace("Zoé", "Zoé (left)"), "(left)"),
    ("a.csv", f"DRAFT\n{table()}", "DRAFT"),
    ("a.csv", f"{table()}Subject to our audit", "audit"),
    ("a.csv", f"{table()}Total;;42;21200;less the advance", "advance"),
    ("a.csv", f"{table()}Withheld;;;\n", "Withheld"),
    ("a.csv", table("PO", "4500", "4500", "4500 EXHAUSTED"), "EXHAUSTED"),
    ("a.csv", table("Bon de commande", *["périmé"] * 3), "périmé"),
    ("a.csv", table("Department", "IT", "IT", "Gone"), "Gone"),
    ("a.csv", table("Site", "Lyon", "Lyon", "jamais venue"), "jamais"),
    ("a.csv", table("Approved by", "Ann", "Ann", "Nobody"), "Nobody"),
    ("a.csv", table("Approved by", "Ann", "Ann", "Zoé Orme"), "names the worker"),
    ("a.csv", table("Approval date", "2025-11-03", "03/11/2025 10:15", "soon"), "soon"),
    ("a.csv", table("Worker ID", "", "", "twice"), "twice"),
    ("a.csv", table("Worker ID", "", "", "M0003").replace("Zoé", "Zoé malade"), "malade"),
    ("a.csv", table("Currency", "EUR", "EUR", "EUR?"), "EUR?"),
    ("a.csv", table().replace("Zoé", "Zoé *"), "Zoé *"),
    ("a.csv", table().replace("Atlas", "Atlas ?"), "Atlas ?"),
    ("a.txt", LINES.replace("Zoé", "Zoé ❌"), "❌"),
    ("a.txt", LINES.replace("Atlas", "Atlas ?"), "Atlas ?"),
    ("a.csv", table("Month", *[PERIOD] * 3) + "Atlas;ORME Zoé;-2;-800;2025-09\n", "-800"),
    ("a.csv", table("Billable", "0", "0", "0"), "Billable"),
    ("a.csv", table("Montant TTC", "8640", "12000", "4000"), "TTC"),
    ("a.csv", table("VAT", "1440", "2000", "-800"), "VAT"),
    ("a.csv", f"{table()}Total TTC;;42;21200\n", "TTC"),
    ("a.txt", f"{LINES}TVA 20% : 4240\nTotal TTC : 24000", "24000"),
    ("a.csv", table("Status", "OK", "OK", "Not rejected"), "Not rejected"),
    ("a.csv", f"Projet de relevé\n{table()}", "Projet de"),
    ("a.txt", f"{LINES}Thanks Anselme Absent", "Absent"),
    ("a.txt", f"{LINES}Merci,\nZoé Malade", "Malade"),
    ("relevé 2025-09.csv", table(), "2025-09"),
    ("a.eml", mail("Ci-joint le CRA.", brouillon_csv=table()), "brouillon"),
    ("a.xlsx", workbook(name="Forecast"), "Forecast"),
    ("a.xlsx", workbook(header="&CSpecimen"), "Specimen"),
    ("a.xlsx", workbook(hidden=True), "Row 4 is hidden"),
    ("a.xlsx", workbook(look={"font_strikeout": True}), "Row 4 is struck out"),
    ("a.xlsx", workbook(look={"bg_color": "red"}), "Row 4 is in red"),
    ("a.xlsx", workbook(look={"num_format": "[$$-409]#,##0"}), "$"),
    ("a.xlsx", workbook(second_sheet="Pay half"), "Pay half"),
    ("a.xlsx", workbook(note="Two days are in doubt"), "in doubt"),
]


def test_plain_statements_raise_no_question(check):
    for name, content in PLAIN:
        report = check(name, content)
        assert (report.agrees, [question.wording for question in report.questions]) == (True, []), content


def test_what_nothing_lists_holds_the_project_and_is_quoted(check):
    for name, content, quotation in HELD:
        report = check(name, content)
        (project,) = report.document["projects"]
        assert (project["status"], project["counts"]["matched"]) == (PROJECT, 3), content
        assert quotation in " ".join(question.wording for question in report.questions), content


def test_a_calendar_grid_must_add_up(check):
    grid = "Project,Worker,Days,Cost,1,2,3,4,5\nAtlas,ORME Zoé,3.5,1400,1,1,CP,1,{}\n"
    assert [len(check("a.csv", grid.format(last)).questions) for last in ("0.5", "1")] == [0, 1]


def test_a_line_marked_harmless_stays_so_for_that_sender_alone_in_any_month(office, boond, check):
    line = "Les congés de {} sont déjà décomptés."
    send(office, "a.eml", mail(f"{LINES}{line.format('Octobre 2025')}\nPatientez."))
    decide(office, "unread_text", "harmless", value="1")
    assert office.column("SELECT figures->>'sentences' FROM cases WHERE kind = 'unread_text'") == [
        '["Patientez."]'
    ]
    decide(office, "unread_text")
    assert len(billed(office)) == 3
    assert check("b.eml", mail(LINES + line.format("10/2025"))).agrees
    assert not check("b.eml", mail(LINES + line.format("août"))).agrees
    assert not check("b.eml", mail(LINES + line.format("octobre"), sender="other@client.example")).agrees


@pytest.mark.parametrize(
    ("meaning", "left"),
    [("approved", []), ("unapproved", [PROJECT, "not_approved"]), ("ignore", [PROJECT, "unmatched"])],
)
def test_an_unknown_status_is_asked_about_once(office, settled_home, check, meaning, left):
    content = table("Status", "Approved", "Approved", "Submitted")
    shutil.copytree(settled_home(content), office.home, dirs_exist_ok=True)
    assert [asked.case_id("workers") for asked in check("a.csv", content).questions] == [
        case(office, "unknown_status")
    ]
    assert office.decide(case(office, PROJECT)).state == "open"
    decide(office, "unknown_status", "answer", value=meaning)
    assert (kinds(office), bool(billed(office))) == (left, not left)
    assert check("a.csv", content).questions == []


def test_a_row_that_the_client_has_not_approved_is_its_workers_case(office):
    send(office, "litige.csv", table("Statut", "Validé", "En litige", "Validé"))
    assert (kinds(office), billed(office)) == ([PROJECT, "not_approved"], {})


@pytest.mark.parametrize(("answer", "left"), [("harmless", []), ("each_time", [PROJECT, "unread_text"])])
def test_a_column_of_amounts_is_harmless_or_shown_each_time(office, settled_home, answer, left):
    shutil.copytree(settled_home(table("Mileage", "12,50", "30")), office.home, dirs_exist_ok=True)
    assert office.column("SELECT cash FROM cases WHERE kind = 'unused_amounts'") == [42.5]
    decide(office, "unused_amounts", "answer", value=answer)
    assert (kinds(office), bool(billed(office))) == (left, not left)


def test_a_profile_answers_in_advance(office, check):
    (office.home / "reference" / "workers").mkdir(parents=True)
    (office.home / "reference" / "workers" / "portal.toml").write_text(
        'headings = ["Wer", "Stand"]\nignore_columns = ["Raum"]\nignore_lines = ["Gedruckt von *"]\n'
        '[columns]\nproject = "\'Atlas\'"\nworker = "Wer"\ndays = "Tage"\ncost = "Tage * Satz"\n'
        'status = "Stand"\n'
        '[values.status]\napproved = ["Frei*"]\n'
    )
    rows = "".join(f"{name};{days};{cost // days};Freigegeben;B12\n" for name, (days, cost) in AGREED.items())
    report = check("a.csv", f"Wer;Tage;Satz;Stand;Raum\n{rows}Gedruckt von Uwe")
    assert (report.agrees, report.questions) == (True, [])
