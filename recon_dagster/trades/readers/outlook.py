"""Outlook's .msg: a compound file in which each stream is one property of the message."""

import io
import re
import struct
from dataclasses import dataclass
from typing import Any

from recon_dagster.intake.files import InputFile, decode

SIGNATURE = b"\xd0\xcf\x11\xe0"
_SUBJECT, _BODY, _RTF, _HTML, _ATTACHED, _FILE_NAME = "0037", "1000", "1009", "1013", "3701", "3707"
_LARGEST_RTF = 32 * 1024 * 1024
# Compressed RTF starts with this text already in its window (MS-OXRTFCP).
_RTF_WINDOW = (
    rb"{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor MS "
    rb"Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0" + b"\r\n"
    rb"\par \pard\plain\f0\fs20\b\i\u\tab\tx"
)
_RTF_TOKEN = re.compile(
    r"\\u(?P<code>-?\d{1,5}) ?(?:\\'..|\?)?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<word>[a-z]+)"
    r"(?P<number>-?\d+)? ?"
    r"|\\(?P<symbol>.)|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.S,
)
_RTF_WORDS = {"par": "\n", "tab": "\t", "endash": "–", "emdash": "—", "rquote": "’", "lquote": "‘"}


@dataclass(frozen=True)
class Part:
    """A message, or one that is attached to it."""

    subject: str
    body: str
    is_html: bool
    attachments: list[str]


def outlook_parts(file: InputFile, raw: bytes) -> list[Part]:
    import olefile

    try:
        with olefile.OleFileIO(io.BytesIO(raw), raise_defects=olefile.DEFECT_INCORRECT) as compound:
            streams = {"/".join(path) for path in compound.listdir()}
            if not any(name.startswith("__substg1.0_") for name in streams):
                raise file.error("this is not an Outlook message", cure="Save the e-mail as .msg or .eml.")
            nested = f"__substg1.0_{_ATTACHED}000D/"
            folders = {name[: name.rindex(nested) + len(nested)] for name in streams if nested in name}
            return [_part(file, compound, streams, folder) for folder in ["", *sorted(folders)]]
    except (OSError, ValueError, IndexError, struct.error) as error:
        raise file.error("the Outlook message is damaged", cure="Save or copy it again.") from error


def _part(file: InputFile, compound: Any, streams: set[str], folder: str) -> Part:
    def binary(name: str) -> bytes:
        return bytes(compound.openstream(name).read()) if name in streams else b""

    def text(tag: str, within: str = folder) -> str:
        stem = f"{within}__substg1.0_{tag}"
        narrow = (binary(f"{stem}001E") or binary(f"{stem}0102")).rstrip(b"\0")
        wide = binary(f"{stem}001F").decode("utf-16-le", "replace").rstrip("\0")
        return wide or (decode(narrow, file.name) if narrow else "")

    attached = {m[0] for name in streams if (m := re.match(rf"{re.escape(folder)}__attach[^/]+/", name))}
    names = [text(_FILE_NAME, a) for a in sorted(attached) if f"{a}__substg1.0_{_ATTACHED}0102" in streams]
    html = text(_HTML) or _wrapped_html(_unpacked(binary(f"{folder}__substg1.0_{_RTF}0102")))
    return Part(text(_SUBJECT), html or text(_BODY), bool(html), names)


def _unpacked(packed: bytes) -> bytes:
    if packed[8:12] != b"LZFu":
        return packed[16:]
    out, at = bytearray(_RTF_WINDOW), 16
    while len(out) < _LARGEST_RTF:
        flags, at = packed[at], at + 1
        for bit in range(8):
            if not flags >> bit & 1:
                out.append(packed[at])
                at += 1
                continue
            (reference,) = struct.unpack_from(">H", packed, at)
            at += 2
            if not (distance := (len(out) - (reference >> 4)) % 4096):
                return bytes(out[len(_RTF_WINDOW) :])
            for _ in range((reference & 15) + 2):
                out.append(out[-distance])
    raise ValueError("the RTF body has no end")


def _wrapped_html(rtf: bytes) -> str:
    """Outlook often keeps an HTML body only inside RTF (MS-OXRTFEX). Empty for any other RTF."""
    if rb"\fromhtml1" not in rtf[:200]:
        return ""
    parts: list[str] = []
    outer: list[tuple[bool, bool]] = []
    skipped = rtf_only = False
    for token in _RTF_TOKEN.finditer(rtf.decode("cp1252", "replace")):
        word, symbol = token["word"], token["symbol"]
        if token["brace"] == "{":
            outer.append((skipped, rtf_only))
        elif token["brace"]:
            skipped, rtf_only = outer.pop()
        elif symbol == "*" or word in ("fonttbl", "colortbl", "pntext"):
            skipped = True
        elif word == "htmltag":
            skipped = rtf_only = False
        elif word == "htmlrtf":
            rtf_only = token["number"] != "0"
        elif skipped or rtf_only:
            continue
        elif token["code"]:
            parts.append(chr(int(token["code"]) % 0x10000))
        elif token["byte"]:
            parts.append(bytes.fromhex(token["byte"]).decode("cp1252", "replace"))
        else:
            parts.append(
                token["text"] or {"~": " ", "_": "-"}.get(symbol, symbol) or _RTF_WORDS.get(word, "")
            )
    return "".join(parts)
