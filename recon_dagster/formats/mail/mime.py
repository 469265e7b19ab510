"""A saved .eml file as a message, and its parts as text."""

import re
from collections.abc import Iterator
from email import errors, message_from_bytes, policy
from email.message import EmailMessage
from typing import cast

from recon_dagster.formats.files import InputFile, decode
from recon_dagster.formats.mail.parts import ENCRYPTED, ENCRYPTED_CURE, Attachment, Body, Part

_CUT_SHORT = (errors.CloseBoundaryNotFoundDefect, errors.StartBoundaryNotFoundDefect)
_BODIES = ("text/html", "text/plain")  # the richer first


def read_message(file: InputFile) -> EmailMessage:
    raw = file.read_bytes()
    if not raw[:1].isalpha() or b"\0" in raw[:4]:  # saved again by an editor, with a byte order mark
        raw = file.read_text().lstrip().encode()
    return parsed_message(file, raw)


def parsed_message(file: InputFile, raw: bytes) -> EmailMessage:
    # Gateways pad lines. That would hide an encoding's name, and cut a figure in two at a soft line break.
    raw = re.sub(rb"(?i)(=|: quoted-printable|: base64)[ \t]+(?=\r?\n)", rb"\1", raw)
    try:
        message = message_from_bytes(raw, policy=policy.default)
        defects = [defect for part in message.walk() for defect in part.defects]
    except RecursionError as error:
        raise file.error("it is nested too deeply", cure="Forward the part that matters.") from error
    if any(isinstance(defect, _CUT_SHORT) for defect in defects):
        raise file.error("it ends before its last part", cure="Save or copy it again.")
    return message


def mime_parts(file: InputFile, message: EmailMessage) -> Iterator[Part]:
    """The message, then each one that is attached to it."""
    bodies, attachments, attached_messages = [], [], []
    for leaf in _leaves(message):
        kind = leaf.get_content_type()
        if kind.endswith(("pkcs7-mime", "pgp-encrypted")):
            raise file.error(ENCRYPTED, cure=ENCRYPTED_CURE)
        if kind == "message/rfc822":
            attached_messages.append(leaf.get_content())
        elif _is_body(leaf):
            bodies.append(Body(part_text(file, leaf), is_html=kind == "text/html"))
        elif not kind.endswith("-signature"):
            content_id = str(leaf.get("Content-ID", "")).strip("<> ")
            attachments.append(Attachment(leaf.get_filename() or "", _content(leaf), content_id))
    yield Part(str(message.get("Subject", "")), str(message.get("From", "")), bodies, attachments)
    for attached in attached_messages:
        yield from mime_parts(file, attached)


def part_text(file: InputFile, part: EmailMessage) -> str:
    raw = _content(part)
    if any(isinstance(defect, errors.InvalidBase64LengthDefect) for defect in part.defects):
        raise file.error("its body is cut short", cure="Save or copy it again.")
    return decoded(file, raw, part.get_content_charset() or "utf-8")


def decoded(file: InputFile, raw: bytes, charset: str) -> str:
    # Mail programs call Windows-1252 Latin-1, in which the euro sign and the dashes would be lost.
    if charset in ("utf-8", "us-ascii", "iso-8859-1"):
        return decode(raw, file.name) if raw else ""
    try:
        return raw.decode(charset, "replace")
    except LookupError as error:
        raise file.error("its character set is unknown", cure="Save it as .html or .txt.") from error


def _content(part: EmailMessage) -> bytes:
    return cast(bytes, part.get_payload(decode=True) or b"")


def _is_body(leaf: EmailMessage) -> bool:
    return leaf.get_content_type() in _BODIES and not leaf.get_filename()


def _leaves(part: EmailMessage) -> list[EmailMessage]:
    """Every part that is no container, with one copy of the body. An attached message is one part."""
    if part.get_content_maintype() != "multipart":
        return [part]
    leaves = [leaf for child in part.iter_parts() for leaf in _leaves(cast(EmailMessage, child))]
    if part.get_content_subtype() != "alternative":
        return leaves
    kinds = {leaf.get_content_type() for leaf in leaves if _is_body(leaf) and _content(leaf).strip()}
    richest = next((kind for kind in _BODIES if kind in kinds), None)
    return [leaf for leaf in leaves if not _is_body(leaf) or leaf.get_content_type() == richest]
