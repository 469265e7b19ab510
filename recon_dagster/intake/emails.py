"""A saved `.eml` file as a message, and its parts as text."""

import re
from collections.abc import Iterator
from email import errors, message_from_bytes, policy
from email.message import EmailMessage
from html.parser import HTMLParser
from typing import cast

from recon_dagster.intake.files import InputFile, decode

_CUT_SHORT = (errors.CloseBoundaryNotFoundDefect, errors.StartBoundaryNotFoundDefect)
_BLOCKS = frozenset({"br", "div", "h1", "h2", "h3", "h4", "h5", "h6", "li", "p", "table", "tr"})
_UNSEEN = frozenset({"script", "style", "title"})


def read_message(file: InputFile) -> EmailMessage:
    raw = file.read_bytes()
    if not raw[:1].isalpha() or b"\0" in raw[:4]:  # saved again by an editor, with a byte order mark
        raw = file.read_text().lstrip().encode()
    # Gateways pad lines, and a padded soft line break would cut a figure in two.
    raw = re.sub(rb"(?<==)[ \t]+(?=\r?\n)", b"", raw)
    try:
        message = message_from_bytes(raw, policy=policy.default)
        defects = [defect for part in message.walk() for defect in part.defects]
    except RecursionError as error:
        raise file.error("it is nested too deeply", cure="Forward the part that matters.") from error
    if any(isinstance(defect, _CUT_SHORT) for defect in defects):
        raise file.error("it ends before its last part", cure="Save or copy it again.")
    return message


def leaves(part: EmailMessage) -> Iterator[EmailMessage]:
    """Every part that is not a container. An attached message is one part."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    for child in part.iter_parts():
        yield from leaves(cast(EmailMessage, child))


def part_text(file: InputFile, part: EmailMessage) -> str:
    raw = cast(bytes, part.get_payload(decode=True))
    if any(isinstance(defect, errors.InvalidBase64LengthDefect) for defect in part.defects):
        raise file.error("its body is cut short", cure="Save or copy it again.")
    # Mail programs call Windows-1252 Latin-1, in which the euro sign and the dashes would be lost.
    if (part.get_content_charset() or "utf-8") in ("utf-8", "us-ascii", "iso-8859-1"):
        return decode(raw, file.name) if raw else ""
    try:
        return str(part.get_content())
    except LookupError as error:
        raise file.error("its character set is unknown", cure="Save it as .html or .txt.") from error


def body_text(file: InputFile, message: EmailMessage) -> str:
    """The plain body, or else the HTML one as lines. Empty if there is neither."""
    if not (body := message.get_body(("plain", "html"))):
        return ""
    text = part_text(file, cast(EmailMessage, body))
    return html_lines(text) if body.get_content_subtype() == "html" else text


def html_lines(html: str) -> str:
    """A line for each paragraph or table row, with tabs between cells."""
    parser = _Lines()
    parser.feed(html)
    parser.close()
    # Outlook wraps each cell's text in a paragraph, which must not end the row.
    text = re.sub(r"[ \n]*(\t|\r)[ \n]*", r"\1", "".join(parser.pieces))
    return "\n".join(line.strip(" ").rstrip() for line in text.splitlines() if line.strip())


class _Lines(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._is_seen = True

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_seen = tag not in _UNSEEN
        if tag in _BLOCKS:
            self.pieces.append({"li": "\n- ", "tr": "\r"}.get(tag, "\n"))

    def handle_endtag(self, tag: str) -> None:
        self._is_seen = True
        if tag in _BLOCKS or tag in ("td", "th"):
            self.pieces.append({"td": "\t", "th": "\t", "tr": "\r"}.get(tag, "\n"))

    def handle_data(self, data: str) -> None:
        if self._is_seen:
            self.pieces.append(re.sub(r"[ \t\r\n]+", " ", data))
