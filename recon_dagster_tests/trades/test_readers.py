import struct
from email.message import EmailMessage

import pytest

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.reading import MOST_CHARACTERS
from recon_dagster.trades.readers.emails import read_email
from recon_dagster.trades.readers.thread.extract import extract
from recon_dagster_tests.support.outlook import msg, text_property
from recon_dagster_tests.trades.reading import HEAD, LEGS, kinds, values

HTML = (
    f"<html><p>{HEAD}</p><table><tr><td>Murex<td>PV (£)<tr><td>41200011<td>1,000"
    "<tr><td>41200012<td>–2,000</table></html>"
)
SUBJECT = text_property("0037", "Acme")


@pytest.fixture
def saved(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_email(InputFile.at(tmp_path / name))

    return read


def eml(body, attachment=None, **options):
    message = EmailMessage()
    message["Subject"] = "Acme"
    message.set_content(body, **options)
    if attachment:
        message.add_attachment(b"PK", maintype="application", subtype="zip", filename=attachment)
    return bytes(message)


def rtf_body(html):
    """As Outlook wraps HTML in RTF, with the text in `htmlrtf` meant for RTF readers alone."""
    tags = html.replace("<", r"{\*\htmltag0 <").replace(">", r">}\htmlrtf 9\htmlrtf0 ")
    text = tags.replace("£", r"\'a3").replace("–", r"\u8211?")
    rtf = (r"{\rtf1\ansi\fromhtml1 {\fonttbl{\f0 Arial;}}" + text + "}").encode()
    return {"__substg1.0_10090102": struct.pack("<II4sI", len(rtf) + 12, len(rtf), b"MELA", 0) + rtf}


def attached(streams):
    return {"__attach_version1.0_#00000000": streams}


FORMS = {
    "plain.txt": HEAD + LEGS,
    "notepad.txt": (HEAD + LEGS).replace("\n", "\r\n").encode("utf-16"),
    "ansi.htm": HTML.encode("cp1252"),
    "plain.eml": eml(HEAD + LEGS, cte="base64"),
    "html.eml": eml(HTML, subtype="html", charset="cp1252", cte="quoted-printable"),
    "renamed.txt": eml(HTML, subtype="html", cte="base64"),
    "plain.msg": msg(SUBJECT | text_property("1000", HEAD + LEGS)),
    "ansi.msg": msg({"__substg1.0_1000001E": (HEAD + LEGS).encode("cp1252")}),
    "html.msg": msg(text_property("1000", "See the table") | {"__substg1.0_10130102": HTML.encode()}),
    "rtf.msg": msg(text_property("1000", "See the table") | rtf_body(HTML)),
    "forward.msg": msg(SUBJECT | attached({"__substg1.0_3701000D": text_property("1000", HEAD + LEGS)})),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_kind_of_file_gives_the_same_trades(saved, name):
    extraction = extract(saved(name, FORMS[name]))
    assert values(extraction, "pv") == [1000, -2000]
    assert values(extraction, "display_ccy") == ["GBP", "GBP"]
    assert not extraction.doubts


@pytest.mark.parametrize(
    ("cell", "pv"),
    [
        ('<td><font color="red">1,000</font>', None),
        ('<td style="COLOR: #C00000"><b>£</b>1,000', None),
        ('<td><span style="color:rgb(255, 0, 0)"><b>1.5m</b></span>', None),
        ("<td class=xl65>1,000", None),
        ("<td class=xl65>(1,000)", -1000),
        ('<td class=xl65><span style="color:windowtext">1,000</span>', 1000),
        ('<td style="color:#1F497D;border-color:red">1,000', 1000),
    ],
)
def test_a_red_pv_without_a_minus_is_left_to_a_person(saved, cell, pv):
    sheet = "<html><style><!-- td {color:black} .xl65 {color:#f00;} --></style>"
    html = HTML.replace("<html>", sheet).replace("<td>1,000", cell).replace("<td>412", "<td class=xl65>412")
    assert values(extract(saved("red.html", html)), "pv") == [pv, -2000]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.eml", eml("Trades attached.", "legs.xlsx")),
        (
            "a.msg",
            msg(
                text_property("1000", "Trades attached.")
                | attached(text_property("3707", "legs.xlsx") | {"__substg1.0_37010102": b"PK"})
            ),
        ),
    ],
    ids=["eml", "msg"],
)
def test_an_attachment_is_not_passed_over_in_silence(saved, name, content):
    assert "legs.xlsx" in extract(saved(name, content)).doubts[0].summary


def test_a_picture_in_place_of_the_table_is_not_passed_over_in_silence(saved):
    email = saved("a.html", f"<p>{HEAD} PVs are below.</p><img src='cid:image001.png'>")
    assert kinds(extract(email)) == ["unread_text"]


def test_hidden_and_struck_out_text_and_footnote_marks_are_left_out(saved):
    pv = "<s>900</s> <span style='display:none'>7</span>1,000<sup>2</sup>"
    assert values(extract(saved("a.html", HTML.replace("1,000", pv))), "pv") == [1000, -2000]


REFUSED = {
    "a.pdf": (b"%PDF-1.7", "not a kind of e-mail"),
    "a.msg": (b"Dear Sam", "not an Outlook message"),
    "word.msg": (msg({"WordDocument": b"x"}), "not an Outlook message"),
    "cut.msg": (FORMS["html.msg"][:900], "damaged"),
    "cut.html": (HTML[:-20], "a part is missing"),
    "cut.eml": (eml(LEGS, "legs.xlsx")[:-60], "ends before its last part"),
    "bare.eml": ("Dear Sam\n\nHello", "no e-mail headers"),
    "secret.eml": ("Subject: a\nContent-Type: application/pkcs7-mime\n\nMIAG", "encrypted"),
    "blank.txt": ("\n \n", "no text"),
    "long.txt": ("x" * (MOST_CHARACTERS + 1), "longer than"),
    "wide.html": ("<table><tr><td colspan=999>a<td>b</table>", "200 columns"),
    "deep.html": ("<div>" * 3000 + "a", "nested too deeply"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_read_whole_is_refused_with_the_cause(saved, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        saved(name, content)
