"""An Outlook body in RTF, which is either text with formatting or HTML in a wrapper (MS-OXRTFEX)."""

import re

from recon_dagster.formats.mail.colours import RED_MARK, is_red
from recon_dagster.formats.mail.parts import PICTURE, Body

_ONLY_FOR_RTF = re.compile(r"\\htmlrtf(?!0).*?\\htmlrtf0 ?", re.S)
_GROUP_OR_FONT = re.compile(r"\\[\\{}]|([{}]|\\f\d+)")
_COLOUR = re.compile(r"\\red(\d+)\\green(\d+)\\blue(\d+)")
_DIGITS = re.compile(r"\\(?:u-?\d+ ?\??|[a-z]+-?\d*|'..)|(\d+)")


def rtf_body(packed: bytes) -> Body:
    """Raises ValueError if it is damaged."""
    from compressed_rtf import decompress
    from striprtf.striprtf import rtf_to_text

    try:
        rtf = decompress(packed).decode("cp1252", "replace")
    except Exception as error:  # the library raises nothing narrower
        raise ValueError(error) from error
    if is_html := r"\fromhtml1" in rtf[:200]:
        rtf = re.sub(r"\\\*\\htmltag\d* ?", "", _ONLY_FOR_RTF.sub(_groups_and_fonts, rtf))
    else:
        rtf = re.sub(r"(?=\{\\\*\\shppict|\\objattph)", f" {PICTURE} ", _with_red_marked(rtf))
    return Body(rtf_to_text(rtf, errors="replace"), is_html)  # type: ignore[no-untyped-call]


def _groups_and_fonts(skipped: re.Match[str]) -> str:
    """These still count in a stretch that is otherwise left out, since a font names its code page."""
    return "".join(f"{kept}{' ' * (len(kept) > 1)}" for kept in _GROUP_OR_FONT.findall(skipped[0]))


def _with_red_marked(rtf: str) -> str:
    table = re.search(r"\\colortbl([^}]*)", rtf)
    for number, entry in enumerate(table[1].split(";") if table else ()):
        if (colour := _COLOUR.search(entry)) and is_red(f"rgb({','.join(colour.groups())})"):
            rtf = re.sub(rf"\\cf{number}(?!\d)(?:(?!\\cf\d)[^}}])*", _marked, rtf)
    return rtf


def _marked(run: re.Match[str]) -> str:
    return _DIGITS.sub(lambda token: token[0] + RED_MARK * bool(token[1]), run[0])
