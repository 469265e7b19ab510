"""The forms that a name or a reference may take. A cell in any other form is a remark."""

import re
from collections.abc import Callable
from functools import lru_cache

from recon_dagster.core.currencies import SIGNS
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.mail.courtesy import Courtesy, is_signature_word
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.profiles import meaning_in
from recon_dagster.workers.models.names import spelling, words
from recon_dagster.workers.readers.profiles import KNOWN

_REFERENCE_WORDS, _POST_WORDS = (frozenset(KNOWN[name].split()) for name in ("reference_words", "post_words"))
_NAME_SIGNS = re.compile(r"[\w\s\u0300-\u036f.,:;'’\"«»()\[\]/&+#°@|–—-]*")
_ADDRESS = re.compile(r"<?[\w.+'-]+@[\w.-]+>?")
_TIME = re.compile(r"[ T]\d\d?:\d\d[\d:.+Z ]*(?:[AP]M)?$")
_PIECE = re.compile(r"[^\W_]+")
_HYPHENED_LINK = re.compile(r"-(?:en|sur|sous|aux?|l[eè]s)-|\b[ei]-")  # Aix-en-Provence, e-Conseil
_LONGEST_CODE = 3  # letters


def is_unmarked(name: str) -> bool:
    """Whether no star, question mark or cross stands beside the name. Such a mark is a remark."""
    return bool(_NAME_SIGNS.fullmatch(name))


def is_currency(cell: str) -> bool:
    return cell in (*SIGNS, "$") or bool(re.fullmatch(r"(?i)[a-z]{3}|euros?|(?:eur|euros?) ?\(?€\)?", cell))


def is_reference(cell: str, owner: str = "") -> bool:
    """Such as "BC-2025-118", "Week 41", an address, or a user name made from its `owner`'s name."""
    pieces = _PIECE.findall(cell)
    is_user_name = " " not in cell and any(len(word) > 2 and word in spelling(cell) for word in words(owner))
    is_numbered = re.search(r"\d", cell) and all(
        _is_code(piece) or spelling(piece) in _REFERENCE_WORDS for piece in pieces
    )
    is_serial = " " not in cell and pieces and re.search(r"\d", pieces[-1])
    return is_unmarked(cell) and bool(is_numbered or is_serial or is_user_name or _ADDRESS.fullmatch(cell))


def is_person(cell: str) -> bool:
    """One word alone could be anything, unless it is a given name."""
    name = _ADDRESS.sub("", cell).strip()
    is_named = _COURTESY.is_known(name) or (len(words(name)) > 1 and _COURTESY.is_name(name))
    return is_reference(cell) or (is_unmarked(name) and is_named)


def is_proper_name(cell: str) -> bool:
    """Whether it could be the name of a firm or a place."""
    rest = " ".join(_unlisted(cell))
    return is_unmarked(cell) and (not rest or _COURTESY.is_name(rest.title() if rest.isupper() else rest))


def is_post(cell: str) -> bool:
    """A job title or a department. It may include a proper name, as "Développeur Java" has."""
    rest = _unlisted(cell)
    return is_proper_name(cell) and (not rest or len(rest) < len(_PIECE.findall(cell)))


def is_date(cell: str) -> bool:
    return any(parse_date(_TIME.sub("", cell), order) for order in ("day-first", "month-first"))


_COURTESY = Courtesy()
_FORMS: dict[str, Callable[[str], bool]] = {
    "references": is_reference,
    "people": is_person,
    "proper_names": is_proper_name,
    "posts": is_post,
    "dates": is_date,
}
FORM_OF_HEADING = {heading_key(name): form for form in _FORMS for name in KNOWN["columns"][form]}


@lru_cache(maxsize=4096)  # daily rows repeat their labels
def fits(heading: str, cell: str) -> bool:
    """Whether the heading is listed, and the cell has its form and is no status that withholds approval."""
    form = FORM_OF_HEADING.get(heading_key(heading))
    return bool(form and _FORMS[form](cell)) and meaning_in(KNOWN["values"]["status"], cell) != "unapproved"


def _is_code(piece: str) -> bool:
    """A piece with a digit, or a short word in capitals that is no ordinary word such as "NOT"."""
    is_short = piece.isupper() and len(piece) <= _LONGEST_CODE and _COURTESY.is_name(piece.title())
    return is_short or any(map(str.isdigit, piece))


def _unlisted(cell: str) -> list[str]:
    pieces = _PIECE.findall(_HYPHENED_LINK.sub(" ", cell))
    return [p for p in pieces if not (_is_code(p) or spelling(p) in _POST_WORDS or is_signature_word(p))]
