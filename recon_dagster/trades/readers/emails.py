"""Any kind of e-mail file as one text, with the newest message first."""

import re
from collections.abc import Iterator
from email.message import EmailMessage

from recon_dagster.core.text import one_line, printable
from recon_dagster.intake.emails import leaves, part_text, read_message
from recon_dagster.intake.files import InputFile
from recon_dagster.trades.models import PICTURE, Email
from recon_dagster.trades.readers.colours import without_marks
from recon_dagster.trades.readers.html import html_text
from recon_dagster.trades.readers.outlook import SIGNATURE, Part, outlook_parts

SUFFIXES = (".eml", ".msg", ".html", ".htm", ".txt")
MOST_CHARACTERS = 500_000
_MOST_ATTACHED_MESSAGES = 20
_CURE = "Save the e-mail as .eml, .msg, .html or .txt."
_MAY_HOLD_TRADES = re.compile(r"\.(?:xls[xmb]?|csv|pdf|docx?|txt|html?|zip|msg|eml|dat)$", re.I)
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")


def read_email(file: InputFile) -> Email:
    raw = file.read_bytes()
    if file.suffix not in SUFFIXES:
        raise file.error("this is not a kind of e-mail that can be read", cure=_CURE)
    try:
        parts = _parts(file, raw)
        bodies = [html_text(file, part.body) if part.is_html else part.body for part in parts]
    except RecursionError as error:
        raise file.error("it is nested too deeply", cure="Forward the part that has the trades.") from error
    texts = [
        f"Subject: {one_line(part.subject)}\n\n{body}" if part.subject else body
        for part, body in zip(parts, bodies, strict=True)
    ]
    text, red = without_marks(_tidied("\n\n----- Forwarded message -----\n".join(texts)))
    if len(text) > MOST_CHARACTERS:
        problem = f"its text is longer than {MOST_CHARACTERS:,} characters"
        raise file.error(problem, cure="Forward the part that has the trades.")
    if any(_has_picture(part) for part in parts):
        text = f"{text}\n\n{PICTURE}".lstrip()
    attachments = [
        one_line(name, 100) for p in parts for name in p.attachments if _MAY_HOLD_TRADES.search(name)
    ]
    if not text and not attachments:
        raise file.error("it holds no text", cure=_CURE)
    return Email(one_line(parts[0].subject, 200), text, attachments, red)


def _has_picture(part: Part) -> bool:
    return bool(re.search(r"(?im)<img\b|\.(?:png|jpe?g|gif|bmp)$", "\n".join([part.body, *part.attachments])))


def _parts(file: InputFile, raw: bytes) -> list[Part]:
    if raw.startswith(SIGNATURE):
        parts = outlook_parts(file, raw)
    elif file.suffix == ".msg":
        raise file.error("this is not an Outlook message", cure=_CURE)
    elif raw.startswith(b"%PDF"):
        raise file.error("this is a PDF", cure=_CURE)
    elif file.suffix == ".eml" or re.search(rb"(?im)\A(?:[ \t\w-].*\n)*?mime-version:", raw[:20_000]):
        parts = list(_mime_parts(file, _parsed(file)))
    else:
        text = file.read_text()
        is_html = file.suffix != ".txt" or re.match(r"\s*<(?:!doctype|html|table|body)", text, re.I)
        parts = [Part("", text, bool(is_html), [])]
    if len(parts) > _MOST_ATTACHED_MESSAGES + 1:
        problem = f"more than {_MOST_ATTACHED_MESSAGES} messages are attached"
        raise file.error(problem, cure="Save each as a file of its own.")
    return parts


def _parsed(file: InputFile) -> EmailMessage:
    message = read_message(file)
    if not any(name in message for name in ("From", "Subject", "Content-Type", "Date", "To")):
        raise file.error("it has no e-mail headers", cure=_CURE)
    return message


def _mime_parts(file: InputFile, message: EmailMessage) -> Iterator[Part]:
    if message.get_content_type().endswith(("pkcs7-mime", "/encrypted")):
        raise file.error("it is encrypted", cure="Open it, and save it as .html or .txt.")
    parts = list(leaves(message))
    names = [
        name for leaf in parts if leaf.get_content_maintype() != "message" and (name := leaf.get_filename())
    ]
    texts = [leaf for leaf in parts if leaf.get_content_maintype() == "text" and not leaf.get_filename()]
    # A mail program may split one body into several parts, around a picture.
    html = [leaf for leaf in texts if leaf.get_content_subtype() == "html"]
    chosen = html or [leaf for leaf in texts if leaf.get_content_subtype() == "plain"]
    body = "\n".join(part_text(file, leaf) for leaf in chosen)
    if len(html) > 1:
        body = re.sub(r"(?i)</?(?:html|body)\b[^>]*>", "", body)
    yield Part(str(message.get("Subject", "")), body, bool(html), names)
    for leaf in parts:
        if leaf.get_content_type() == "message/rfc822":
            yield from _mime_parts(file, leaf.get_content())


def _tidied(text: str) -> str:
    # A soft hyphen before a figure is a minus that a PDF has mangled.
    text = re.sub("\xad(?=[0-9£$€])", "-", _INVISIBLE.sub("", text)).replace("\xad", "")
    lines = (line.rstrip(" ") for line in _SPACES.sub(" ", text).splitlines())
    return printable(re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n"))
