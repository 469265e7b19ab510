"""What an .eml and an .msg both hold, before their bodies become text."""

from collections.abc import Sequence
from dataclasses import dataclass

PICTURE = "[picture]"  # stands in the text where one is shown
ENCRYPTED = "it is encrypted, or signed in a way that hides its text"
ENCRYPTED_CURE = "Open it, and save it as .html or .txt."


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes
    content_id: str = ""  # by which an HTML body shows it


@dataclass(frozen=True)
class Body:
    text: str
    is_html: bool


@dataclass(frozen=True)
class Part:
    """A message, or one that is attached to it."""

    subject: str
    sender: str
    bodies: Sequence[Body]
    attachments: Sequence[Attachment] = ()
