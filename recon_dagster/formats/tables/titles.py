"""Whether a line above a table is only a title, and whether a workbook has notes or hidden rows."""

import re
import zipfile
from collections.abc import Callable

from recon_dagster.core.text import folded
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import GridRow, cell_text

# None of these can change what a row means, alone or together.
_TITLE_WORDS = frozenset(
    """
    a account accounts acct activity advice an and annual as at attached author by cash client confidential
    created csv currency custodian customer daily data date dated dear details div dividend dividends
    download downloaded end entitlements export exported extract file final first for fourth from generated
    hello here hi history id in income interim internal is kind ledger list listing monthly name number of
    on only ordinary page payment payments per period please find portfolio prepared printed produced
    quarter quarterly record records ref reference regards regular report run second sep share sheet source
    statement summary table tax thank thanks the third time title to transaction transactions use user utc
    cet gmt est am pm version week weekly withholding year you your ytd books bookings january february
    march april may june july august september october november december jan feb mar apr jun jul aug sept
    oct nov dec abrechnung am auszug bericht bis datum depot der dividende dividenden erstellt ertrage
    exportiert fur konto kontoauszug seite stand ubersicht umsatze und vom von zeitraum au compte de des
    dividendes du edite et genere la le periode rapport releve revenus overzicht pagina periode rekening tot
    van cuenta del dividendos extracto fecha informe kontoutdrag kontoutskrift til till fran fra utbytte
    udbytte utdelning utdelningar
    """.split()  # noqa: SIM905
)
# Words that end or continue the name of a firm, a fund or a share.
_NAME_WORDS = frozenset(
    """
    ab adr ag asa asset bank banque bv capital class co com common company corp corporation custody etf fund
    funds gmbh group holding holdings inc investment investments kk limited llc lp ltd management nv ord oyj
    partners pension plc report sa se securities services shares shs spa stock trust ucits
    """.split()  # noqa: SIM905
)
_LABELS = frozenset("account author by client custodian customer dear name portfolio source user".split())  # noqa: SIM905
_LONGEST_NAME = 4
_WORKBOOK_MARKS = {
    "notes on cells": ("xl/comments", rb"<(?:\w+:)?comment "),
    "text boxes": ("xl/drawings/drawing", rb"<a:t>"),
    "hidden rows": ("xl/worksheets/sheet", rb'<row [^>]*hidden="(?:1|true)"'),
    "struck-out text": ("xl/styles", rb'<strike(?: val="(?:1|true)")?\s*/>'),
}
_ACCOUNT = re.compile(
    r"(?i)\b(?:account|acct|portfolio|depot|konto|compte)(?:\W*(?:number|no|nr|id))?[\s:#.]+([\w-]*\d[\w-]*)"
)


def is_plain_title(line: str, means_something: Callable[[str], bool]) -> bool:
    """A word that is not listed passes only as part of a name: before `Bank` or `Inc`, or after `Client:`.

    A word that `means_something` to the caller, such as a status, is no name.
    """
    is_labelled = False
    for phrase in re.split(r"[:;,()|]|\s[-–—]\s|\.\s", line):
        words = re.findall(r"[^\W_]+", phrase)
        keys = [folded(word) for word in words]
        for at, (word, key) in enumerate(zip(words, keys, strict=True)):
            is_known = key in _TITLE_WORDS or key in _NAME_WORDS or key.endswith("bank") or _is_code(word)
            is_known = is_known or (key in ("no", "nr") and any(map(_is_code, words[at + 1 : at + 2])))
            is_known = is_known or (
                word.isdigit() and not {"shs", "shares"}.isdisjoint(keys[at + 1 : at + 2])
            )
            in_a_name = (
                word[0].isupper()
                and not means_something(word)
                and (
                    not _NAME_WORDS.isdisjoint(keys[at + 1 : at + _LONGEST_NAME])
                    or (is_labelled and len(words) <= _LONGEST_NAME)
                    or not {"by", "dear"}.isdisjoint(keys[max(at - 2, 0) : at])
                )
            )
            if not is_known and not in_a_name:
                return False
        is_labelled = bool(keys) and keys[-1] in _LABELS
    return True


def line_of(row: GridRow) -> str:
    return " ".join(cell_text(cell) for cell in row.cells if cell != "")


def account_in(line: str) -> str | None:
    """The account that a title names, as in `Statement for account no. 88-2041`."""
    return found[1] if (found := _ACCOUNT.search(line)) else None


def workbook_marks(file: InputFile) -> list[str]:
    """What a person would see in an .xlsx file and its cells' values do not show."""
    if not zipfile.is_zipfile(file.path):
        return []
    with zipfile.ZipFile(file.path) as package:
        return [
            mark
            for mark, (part, sign) in _WORKBOOK_MARKS.items()
            if any(
                re.search(sign, package.read(name)) for name in package.namelist() if name.startswith(part)
            )
        ]


def _is_code(word: str) -> bool:
    """A number, an identifier or an initial. 000 is how a title says that figures are in thousands."""
    return (any(map(str.isdigit, word)) and word.lower() not in ("000", "000s", "1000", "1000s")) or len(
        word
    ) == 1
