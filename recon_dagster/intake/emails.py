"""A saved `.eml` file as a message, and its parts as text."""

import re
from collections.abc import Iterator
from email.message import EmailMessage
from html.parser import HTMLParser
from typing import cast

from recon_dagster.intake.files import InputFile
from recon_dagster.intake.mail.mime import part_text
from recon_dagster.intake.mail.mime import read_message as read_message

_BLOCKS = frozenset({"br", "div", "h1", "h2", "h3", "h4", "h5", "h6", "li", "p", "table", "tr"})
_UNSEEN = frozenset({"script", "style", "title"})


def leaves(part: EmailMessage) -> Iterator[EmailMessage]:
    """Every part that is not a container. An attached message is one part."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    for child in part.iter_parts():
        yield from leaves(cast(EmailMessage, child))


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
