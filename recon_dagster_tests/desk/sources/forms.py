"""Fills in the mapping page and follows a change, as a browser without scripts would."""

from recon_dagster_tests.desk.visitor import Page

BOOKS = """\
coac_event_key,Account,ISIN,Currency,PaymentDate,GrossAmount,WithholdingTax,NetAmount
E1,A,US0378331005,USD,2025-04-14,1000,150,850
E2,A,CH0038863350,CHF,2025-04-15,2000,700,1300
"""
# recon knows none of these headings or types.
FOREIGN = """\
Kiosk;Paperi;Laji;Raha;Päivä;Ennen;Pidätys;Jälkeen;Tiski
A;US0378331005;TUOTTO;USD;14.04.2025;1000,00;300,00;700,00;T1
A;CH0038863350;TUOTTO;CHF;15.04.2025;2000,00;700,00;1300,00;T1
A;US0378331005;KAUPPA;USD;16.04.2025;-50000,00;0,00;-50000,00;T2
"""


def chosen(page):
    """By its label, the value of each column's or value's list."""
    return {own.get("aria-label"): own.value for own in page.tree.xpath("//select[@aria-label]")}


def choose(desk, page, choices=(), within="", **fields):
    """`choices` are values by the label of their control."""
    _, sent = page.form("//form[@data-mapping]")
    (form,) = page.tree.xpath("//form[@data-mapping]")
    sent = {name: [value for own, value in form.form_values() if own == name] for name in sent}
    for label, value in dict(choices).items():
        (name,) = set(
            form.xpath(
                "(.|.//section[@aria-label=$within])[last()]//*[@aria-label=$label or "
                "self::label[starts-with(., $label)]]/descendant-or-self::*/@name",
                label=label,
                within=within,
            )
        )
        sent[name] = value
    return Page(desk.post(page.response.url.path, data=sent | fields))


def review(desk, page, choices=()):
    return choose(desk, page, choices, save="true")


def save(desk, page, **fields):
    return Page(desk.post(page.response.url.path, data=token_of(page) | fields))


def token_of(page):
    return {"form_token": page.tree.xpath("//*[@name='form_token']/@value")[0]}


def preview(page):
    return " ".join(page.texts("//aside[@aria-label='Preview']"))


def effect(page):
    return page.texts("//dl[@aria-label='Effect']")[0]


def mapping_of(desk, office, file_name):
    query = "SELECT max(delivery_id) FROM deliveries WHERE file_name = ?"
    return desk.open(f"/sources/mapping/delivery/{office.column(query, file_name)[0]}")


def reference_files(office):
    folder = office.home / "reference"
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
