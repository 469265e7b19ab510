"""The text of a saved e-mail."""

import re
from email import message_from_bytes, policy
from html import unescape
from typing import cast

from recon_dagster.intake.files import InputFile, decode

_SUBJECT = re.compile(r"^(?:subject|objet)\s?:(.*)", re.IGNORECASE | re.MULTILINE)


def email_text(file: InputFile) -> tuple[str, str]:
    """The subject and the body."""
    if file.suffix != ".eml":
        text = file.read_text()
        return (subject[1] if (subject := _SUBJECT.search(text)) else ""), text
    message = message_from_bytes(file.read_bytes().removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
    if not (part := message.get_body(("plain", "html"))):
        raise file.error("the e-mail has no text", cure="Save its attachment, and drop that instead.")
    try:
        body = cast(bytes, part.get_payload(decode=True))
        charset = part.get_content_charset()
        text = body.decode(charset) if charset else decode(body, file.name)
    except (LookupError, UnicodeDecodeError) as error:
        raise file.error(
            "the text is not in the encoding that it declares", cure="Save it as .txt."
        ) from error
    return str(message.get("Subject", "")), _html_lines(
        text
    ) if part.get_content_subtype() == "html" else text


def _html_lines(html: str) -> str:
    """A line for each paragraph or table row, with tabs between cells."""
    html = re.sub(r"(?is)<(style|script|head)\b.*?(?:</\1>|$)", "", re.sub(r"[\r\n]+", " ", html))
    html = re.sub(r"(?i)</p>\s*(?=</t[dh]>)", "", html)
    for tags, mark in ((r"/t[dh]", "\t"), (r"li", "\n- "), (r"br|/tr|/p|/div|/h\d|/li|table", "\n")):
        html = re.sub(rf"(?i)<(?:{tags})\b[^<>]*>", mark, html)
    return unescape(re.sub(r"<[^<>]*>", "", html))
