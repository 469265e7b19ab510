"""Outlook's .msg: a compound file in which each stream is one property of the message (MS-OXMSG)."""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.mime import decoded, mime_parts, parsed_message
from recon_dagster.formats.mail.parts import ENCRYPTED, ENCRYPTED_CURE, Attachment, Body, Part
from recon_dagster.formats.mail.rtf import rtf_body

SIGNATURE = b"\xd0\xcf\x11\xe0"
_CLASS, _SUBJECT, _BODY, _RTF, _HTML = "001A", "0037", "1000", "1009", "1013"
_ATTACHED, _CONTENT_ID = "3701", "3712"
_FILE_NAMES = ("3707", "3704", "3001")  # long, short, and as displayed
_SENDERS = ("5D02", "5D01", "0065", "0C1F")  # an Exchange server's own form of address comes last
_MESSAGE_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD0003, 0x3FDE0003
# The code pages that Python does not know as cpNNN.
_CHARSETS = {
    1200: "utf-16-le",
    20127: "us-ascii",
    20866: "koi8-r",
    21866: "koi8-u",
    51932: "euc-jp",
    51949: "euc-kr",
    54936: "gb18030",
    65001: "utf-8",
    **dict.fromkeys((50220, 50221, 50222), "iso2022-jp-ext"),
    **{28590 + part: f"iso-8859-{part}" for part in range(1, 16)},
}


def outlook_parts(file: InputFile, raw: bytes) -> list[Part]:
    import olefile

    try:
        with olefile.OleFileIO(io.BytesIO(raw), raise_defects=olefile.DEFECT_INCORRECT) as compound:
            streams = {"/".join(path) for path in compound.listdir()}
            if not any(name.startswith("__substg1.0_") for name in streams):
                raise file.error("this is not an Outlook message", cure="Save the e-mail as .msg or .eml.")
            return list(_parts(_Storage(file, compound, streams, "", {})))
    except (OSError, ValueError, IndexError, struct.error) as error:
        raise file.error("the Outlook message is damaged", cure="Save or copy it again.") from error


@dataclass(frozen=True)
class _Storage:
    """A message's or an attachment's properties."""

    file: InputFile
    compound: Any
    streams: set[str]
    folder: str
    numbers: dict[int, int]  # the message's properties of fixed size, by tag

    def stream(self, name: str) -> bytes:
        path = self.folder + name
        return bytes(self.compound.openstream(path).read()) if path in self.streams else b""

    def binary(self, tag: str) -> bytes:
        return self.stream(f"__substg1.0_{tag}0102")

    def text(self, tag: str) -> str:
        if wide := self.stream(f"__substg1.0_{tag}001F"):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        pages = [self.numbers.get(_MESSAGE_CODE_PAGE), self.numbers.get(_INTERNET_CODE_PAGE)]
        if not (raw := self.stream(f"__substg1.0_{tag}001E")):
            raw, pages = self.binary(tag), pages[::-1]  # HTML is kept as it came from the internet
        page = next(filter(None, pages), 65001)
        return decoded(self.file, raw.rstrip(b"\0"), _CHARSETS.get(page, f"cp{page}"))

    def inside(self, pattern: str) -> list["_Storage"]:
        found = (re.match(f"{re.escape(self.folder)}{pattern}/", name) for name in self.streams)
        return [replace(self, folder=folder) for folder in sorted({match[0] for match in found if match})]


def _parts(storage: _Storage) -> Iterator[Part]:
    fixed = storage.stream("__properties_version1.0")[24 if storage.folder else 32 :]
    message = replace(storage, numbers=storage.numbers | dict(struct.iter_unpack("<I4xI4x", fixed)))
    subject, sender = message.text(_SUBJECT), next(filter(None, map(message.text, _SENDERS)), "")
    files, messages = [], []
    for attached in message.inside("__attach[^/]+"):
        inner = attached.inside(f"__substg1.0_{_ATTACHED}000D")
        # An embedded workbook is stored in the same place as an attached message, but has no properties.
        if inner and any(name.startswith(f"{inner[0].folder}__") for name in message.streams):
            messages += inner
            continue
        name = next(filter(None, map(attached.text, _FILE_NAMES)), "")
        files.append(Attachment(name, attached.binary(_ATTACHED), attached.text(_CONTENT_ID)))
    kind = message.text(_CLASS).lower()
    if kind.endswith(".smime"):
        raise message.file.error(ENCRYPTED, cure=ENCRYPTED_CURE)
    if kind.endswith(".smime.multipartsigned") and len(files) == 1:
        # Its one attachment is the whole message as it was signed (MS-OXOSMIME).
        first, *others = mime_parts(message.file, parsed_message(message.file, files[0].content))
        yield from (replace(first, subject=subject, sender=sender), *others)
        return
    yield Part(subject, sender, [_body(message)], files)
    for each in messages:
        yield from _parts(each)


def _body(message: _Storage) -> Body:
    """The richest of its copies, since the plain one has lost its tables and colours."""
    if html := message.text(_HTML):
        return Body(html, is_html=True)
    rich = rtf_body(packed) if (packed := message.binary(_RTF)) else None
    return rich if rich and rich.text.strip() else Body(message.text(_BODY), is_html=False)
