"""Any kind of saved e-mail as one text, with the newest message first."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from email.utils import parseaddr
from itertools import groupby

from recon_dagster.core.text import one_line, printable
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.colours import without_marks
from recon_dagster.formats.mail.html import html_text
from recon_dagster.formats.mail.mime import mime_parts, read_message
from recon_dagster.formats.mail.outlook import SIGNATURE, outlook_parts
from recon_dagster.formats.mail.parts import Attachment, Body, Part
from recon_dagster.formats.mail.threads import split_thread

SUFFIXES = (".eml", ".msg", ".html", ".htm", ".txt")
MOST_CHARACTERS = 500_000
_MOST_ATTACHED_MESSAGES = 20
_CURE = "Save the e-mail as .eml, .msg, .html or .txt."
_SHORTEN = "Forward the part that matters."
_SIGNATURE_OR_CARD = (".p7s", ".asc", ".sig", ".vcf")
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")


@dataclass(frozen=True)
class Mail:
    subject: str
    sender: str  # an address in lower case, or empty
    body: str  # with attached messages below it, tables as `| a | b |` lines, and `PICTURE` for a picture
    attachments: Sequence[Attachment]  # but for signatures, visiting cards and pictures that the body shows
    red_offsets: Sequence[int]  # in `body`, ascending, and at least one within each figure that is in red


def read_mail(file: InputFile) -> Mail:
    """A .txt or .html file keeps any header lines in its body, and its lines keep their numbers."""
    raw = file.read_bytes()
    if file.suffix not in SUFFIXES:
        raise file.error("this is not a kind of e-mail that can be read", cure=_CURE)
    try:
        parts = _parts(file, raw)
        texts = [_text(file, part, is_attached=at > 0) for at, part in enumerate(parts)]
    except RecursionError as error:
        raise file.error("it is nested too deeply", cure=_SHORTEN) from error
    body, red = without_marks(_tidied("\n\n----- Forwarded message -----\n".join(texts)))
    if len(body) > MOST_CHARACTERS:
        raise file.error(f"its text is longer than {MOST_CHARACTERS:,} characters", cure=_SHORTEN)
    subject, sender = parts[0].subject, parts[0].sender
    attachments = [attachment for part in parts for attachment in _documents(part)]
    if not (subject or body or attachments):
        raise file.error("it holds no text", cure=_CURE)
    if not sender:
        # Headers that were saved with the text stand at its top, above every line of its own.
        top = next((m for m in split_thread(body[:2000]) if m.sender or any(x.text for x in m.lines)), None)
        sender = top.sender if top else ""
    return Mail(one_line(_tidied(subject)), parseaddr(sender)[1].lower(), body, attachments, red)


def _parts(file: InputFile, raw: bytes) -> list[Part]:
    if raw.startswith(SIGNATURE):
        parts = outlook_parts(file, raw)
    elif file.suffix == ".msg":
        raise file.error("this is not an Outlook message", cure=_CURE)
    elif raw.startswith(b"%PDF"):
        raise file.error("this is a PDF", cure=_CURE)
    elif file.suffix == ".eml" or re.search(rb"(?im)\A(?:[ \t\w-].*\n)*?mime-version:", raw[:20_000]):
        message = read_message(file)
        if not any(name in message for name in ("From", "Subject", "Content-Type", "Date", "To")):
            raise file.error("it has no e-mail headers", cure=_CURE)
        parts = list(mime_parts(file, message))
    else:
        text = file.read_text()
        is_html = file.suffix != ".txt" or re.match(r"\s*<(?:!doctype|html|table|body)", text, re.I)
        parts = [Part("", "", [Body(text, bool(is_html))])]
    if len(parts) > _MOST_ATTACHED_MESSAGES + 1:
        problem = f"more than {_MOST_ATTACHED_MESSAGES} messages are attached"
        raise file.error(problem, cure="Save each as a file of its own.")
    return parts


def _text(file: InputFile, part: Part, *, is_attached: bool) -> str:
    pieces = [f"Subject: {one_line(part.subject)}\n"] if is_attached and part.subject else []
    for is_html, run in groupby(part.bodies, lambda body: body.is_html):
        texts = [body.text for body in run]
        text = "\n".join(texts)
        if is_html and len(texts) > 1:  # a mail program may split one body around an attachment
            text = re.sub(r"(?i)</?(?:html|body)\b[^>]*>", "", text)
        pieces.append(html_text(file, text) if is_html else text)
    return "\n".join(pieces)


def _documents(part: Part) -> Iterator[Attachment]:
    shown = {cid for b in part.bodies if b.is_html for cid in re.findall(r"""cid:([^\s"'>]+)""", b.text)}
    for attached in part.attachments:
        if attached.content_id not in shown and not attached.name.lower().endswith(_SIGNATURE_OR_CARD):
            yield replace(attached, name=one_line(attached.name) or "without a name")


def _tidied(text: str) -> str:
    # A soft hyphen before a figure is a minus that a PDF has mangled.
    text = re.sub("\xad(?=[0-9£$€])", "-", _INVISIBLE.sub("", text)).replace("\xad", "")
    lines = (line.rstrip(" ") for line in _SPACES.sub(" ", unicodedata.normalize("NFC", text)).splitlines())
    return printable("\n".join(lines).rstrip("\n"))
