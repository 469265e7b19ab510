import struct
from email.message import EmailMessage

import pytest
from compressed_rtf import compress

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.reading import read_mail
from recon_dagster.formats.mail.threads import split_thread
from recon_dagster_tests.support.outlook import msg, text_property

SUBJECT = text_property("0037", "Acme")
MINUS = "PV GBP －2,000"


@pytest.fixture
def saved(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else bytes(content))
        return read_mail(InputFile.at(tmp_path / name))

    return read


def numbers(header=32, **by_tag):
    entries = (struct.pack("<IIQ", int(tag[1:] + "0003", 16), 6, value) for tag, value in by_tag.items())
    return {"__properties_version1.0": bytes(header) + b"".join(entries)}


def attached(streams):
    return {"__attach_version1.0_#00000000": streams}


def rtf(text):
    return SUBJECT | {"__substg1.0_10090102": compress(text.encode())}


def with_workbook():
    message = EmailMessage()
    message.set_content("See the file.")
    message.add_attachment(b"PK", maintype="application", subtype="zip", filename="legs.xlsx")
    return message


@pytest.mark.parametrize(
    "streams",
    [
        numbers(x3FFD=950, x3FDE=65001) | {"__substg1.0_1000001E": MINUS.encode("cp950")},
        numbers(x3FDE=932) | {"__substg1.0_1000001E": MINUS.encode("cp932")},
        numbers(x3FFD=1252, x3FDE=54936) | {"__substg1.0_10130102": f"<p>{MINUS}".encode("gb18030")},
        rtf(r"{\rtf1\ansi\ansicpg950 PV GBP \'a1\'d02,000}"),
        rtf(
            r"{\rtf1\ansi\ansicpg1252\fromhtml1 {\fonttbl{\f0\fcharset0 A;}{\f1\fcharset136 B;}}"
            r"{\*\htmltag64 <p>}\htmlrtf {\f1 9\htmlrtf0 PV GBP \'a1\'d02,000\htmlrtf\par}\htmlrtf0 }"
        ),
    ],
    ids=["message", "internet", "html", "rtf", "html in rtf"],
)
def test_an_outlook_message_is_read_in_the_code_page_that_it_names(saved, streams):
    assert saved("a.msg", msg(streams)).body.strip() == MINUS


def test_an_attached_outlook_message_has_a_code_page_of_its_own(saved):
    inner = numbers(24, x3FFD=932) | {"__substg1.0_1000001E": MINUS.encode("cp932")}
    streams = SUBJECT | numbers(x3FFD=1252) | attached({"__substg1.0_3701000D": inner})
    assert saved("a.msg", msg(streams)).body.endswith(MINUS)


def test_rich_text_keeps_its_table_and_its_red_figures(saved):
    table = r"\trowd A\cell 10\cell\row\trowd B\cell {\cf1\fs20 20}\cell\row"
    mail = saved("a.msg", msg(rtf(r"{\rtf1\ansi{\colortbl;\red255\green0\blue0;}" + table + "}")))
    assert mail.body.split() == ["A|10|", "B|20|"]
    assert mail.red_offsets == [mail.body.index("20") + 1]


def test_padded_lines_change_nothing(saved):
    raw = "Subject: x  \nContent-Transfer-Encoding: quoted-printable  \n\n=C2=A31,0=  \n00  \n"
    assert saved("a.eml", raw).body == "£1,000"


def test_an_accent_that_was_saved_apart_stays_in_its_word(saved):
    assert saved("a.txt", "Socie\u0301te\u0301").body == "Société"


def test_an_encrypted_outlook_message_is_refused(saved):
    sealed = attached(text_property("3707", "smime.p7m") | {"__substg1.0_37010102": b"0\x80"})
    with pytest.raises(InputError, match="encrypted"):
        saved("a.msg", msg(SUBJECT | text_property("001A", "IPM.Note.SMIME") | sealed))


def test_a_signed_outlook_message_shows_the_attachments_inside_its_signature(saved):
    entity = (
        b'Content-Type: multipart/signed; boundary="s"\n\n--s\n%b\n--s\n'
        b"Content-Type: application/pkcs7-signature\n\nMIAG\n--s--\n" % bytes(with_workbook())
    )
    kind = text_property("001A", "IPM.Note.SMIME.MultipartSigned")
    mail = saved("a.msg", msg(SUBJECT | kind | attached({"__substg1.0_37010102": entity})))
    assert (mail.subject, mail.body) == ("Acme", "See the file.")
    assert [(each.name, each.content) for each in mail.attachments] == [("legs.xlsx", b"PK")]


def test_every_inline_text_counts_but_only_one_of_two_alternatives(saved):
    message = EmailMessage()
    message.set_content("Plain copy")
    message.add_alternative("<p>Rich copy</p><img src='cid:a'><img width=90 height=30>", subtype="html")
    message.add_attachment("Added below", disposition="inline")
    for name in ("a", "b"):
        message.add_attachment(b"1", maintype="image", subtype="png", filename=f"{name}.png", cid=f"<{name}>")
    mail = saved("a.eml", message)
    assert mail.body.split() == ["Rich", "copy", "[picture]", "Added", "below"]
    assert [each.name for each in mail.attachments] == ["b.png"]


@pytest.mark.parametrize(
    ("name", "content", "sender"),
    [
        ("a.eml", "From: Ada <Ada@bank.example>\n\nHello", "ada@bank.example"),
        ("a.msg", msg(SUBJECT | text_property("5D01", "ada@bank.example")), "ada@bank.example"),
        ("a.txt", "Subject: x\nFrom: Ada <ada@bank.example>\n\nHello", "ada@bank.example"),
        ("a.txt", "Hello\n\nFrom: Bo <bo@bank.example>\n\nQuoted", ""),
    ],
)
def test_the_sender(saved, name, content, sender):
    assert saved(name, content).sender == sender


@pytest.mark.parametrize(
    "quoted",
    [
        "On 3 Nov 2025 at 09:10, Bo <bo@bank.example>\nwrote:\n\n> Old",
        "Le 3 nov. 2025, Bo a écrit :\n> Old",
        "-----Original Message-----\nFrom: Bo\nSent: Monday\nSubject: x\n\nOld",
        "De : Bo\nEnvoyé : lundi\nÀ : Ada\nObjet : x\n\nOld",
    ],
)
def test_a_thread_is_split_without_its_headers(quoted):
    text = f"On reflection, as Bo wrote:\nNew\n\n{quoted}"
    messages = [[line for line in message.lines if line.text] for message in split_thread(text)]
    assert [[line.text for line in lines] for lines in messages] == [
        ["On reflection, as Bo wrote:", "New"],
        ["Old"],
    ]
    old = messages[1][0]
    assert (text[old.start :], old.number) == ("Old", text.count("\n") + 1)
