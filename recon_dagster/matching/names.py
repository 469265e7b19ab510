"""Finds one side's names in the other's narratives: in capitals, cut short, without accents or legal form."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Sequence
from itertools import accumulate, pairwise

from recon_dagster.core.text import folded

_WORD = re.compile(r"[^\W_]+")
# Banks write ü as U or as UE, so both lose the E.
_UMLAUT = re.compile(r"(?<=[aou])e|(?<=a)a|'")
_LETTERS = str.maketrans({"ø": "o", "æ": "a", "œ": "o", "ł": "l", "đ": "d", "ı": "i", "’": "'"})
_MOST_NAMES_FOR_A_CUT = 20


def words_in(text: str) -> list[str]:
    plain = text.lower() if text.isascii() else folded(text).translate(_LETTERS)
    return [word for word in _WORD.findall(_UMLAUT.sub("", plain)) if word not in _JOINERS]


_JOINERS = frozenset(("and", "und", "et", "the", "mr", "mrs", "ms", "dr"))
_LEGAL_FORMS = frozenset(
    words_in("""
    ab ag aps as asa bv co company corp corporation cie ek gbr gmbh inc incorporated kg limited llc llp lp
    ltd ltda nv ohg oy oyj plc pte pty sa sarl sas se sl spa srl ug
    """)
)
# Words that are known to name nobody. Any other word may be a payee, until the data shows that it is not.
FILLER = _LEGAL_FORMS | frozenset(
    words_in("""
    acc account acct ach advice amount auto automated bacs bank banking batch bgc bill bulk card cash ccd
    chaps check cheque chk chq cleared clearing collection counter cred credit credits ctx customer date ddr
    debit dep deposit des direct domestic eft electronic end entry eref faster file for fpi fpo fps from
    funds giro incoming indn instant inv invoice invoices inward item items journal kref misc mref name
    nonref not notprovided online ord order out outgoing outward paid part partial pay payment payments pmt
    pos ppd provided purchase pymt receipt received ref reference remi remittance run sct sdd sent sepa
    settlement standing sto supplier suppliers svwz swift tfr trace transaction transfer trf trn trtp txn
    unknown vendor via web wire with withdrawal xfer chf eur gbp usd basislastschrift dauerauftrag
    gutschrift lastschrift rechnung sammelüberweisung sammler überweisung zahlung facture paiement prlv
    prélèvement remise vir virement betaling factuur incasso overboeking jan feb mar apr may jun jul aug sep
    oct nov dec january february march april june july august september october november december
    """)
)
REVERSING = frozenset(
    words_in("""
    cancel cancellation cancelled correction recall rejected return returned rev reversal reverse reversed
    rtn rvsl storno unpaid void voided rücklastschrift rückbuchung annulation rejet
    """)
)


def telling(words: Iterable[str], filler: Container[str]) -> list[str]:
    """The words that may name someone."""
    return [word for word in words if len(word) > 2 and word not in filler and word.isalpha()]


def stated_name(counterparty: str) -> str:
    """Its words without the legal form, or nothing for a placeholder such as `N/A` or `Unknown`."""
    words = words_in(counterparty)
    while size := next(
        (n for n in (4, 3, 2, 1) if n < len(words) and "".join(words[-n:]) in _LEGAL_FORMS), 0
    ):
        del words[-size:]  # S.A.R.L. is four words
    return " ".join(words) if any(word not in FILLER for word in words) and words != ["n", "a"] else ""


def implied_name(words: Sequence[str], filler: Container[str]) -> str:
    """For an item with no name of its own: the first run of words in its text that may be one."""
    run: list[str] = []
    for word in words:
        if word.isalpha() and word not in filler and (run or len(word) > 2):
            run.append(word)
        elif run:
            break
    return " ".join(run)


class Directory:
    """The names of one side, sorted without their spaces, so that a narrative is searched for all at once."""

    def __init__(self, names: Iterable[str], filler: Container[str]) -> None:
        self._filler = filler
        self._spelt: dict[str, list[str]] = {}
        self._turned: dict[str, list[str]] = {}
        for name in names:
            words = name.split()
            self._spelt.setdefault("".join(words), []).append(name)
            if len(words) == 2 and words[1].isalpha():
                first, last = words
                for spelling in (f"{last} {first}", f"{first[0]} {last}", f"{last} {first[0]}"):
                    self._turned.setdefault(spelling, []).append(name)
        self._sorted = [*sorted(self._spelt), "\U0010ffff"]
        self._starts = {name[:length] for name in self._spelt for length in (1, 2, 3, 4)}

    def named_in(self, words: Sequence[str]) -> list[str]:
        found: list[str] = []
        resume = 0
        for start, word in enumerate(words):
            if start >= resume and word[:4] in self._starts:
                names, resume = self._longest_from(words, start)
                found += names
        if not found:  # SMITH JOHN, J SMITH or SMITH J
            for pair in pairwise(words):
                found += self._turned.get(" ".join(pair), ())
        return found

    def _longest_from(self, words: Sequence[str], start: int) -> tuple[list[str], int]:
        best: tuple[list[str], int] = ([], start)
        begun, position, end = "", 0, start
        for word in words[start:]:
            longer = begun + word
            index = bisect_left(self._sorted, longer, position)
            if not self._sorted[index].startswith(longer):
                before = self._sorted[index - 1]
                if longer.startswith(before) and longer[len(before) :] in _LEGAL_FORMS:  # ACMELTD
                    return self._spelt[before], end + 1
                break
            begun, position, end = longer, index, end + 1
            if self._sorted[index] == longer:
                best = (self._spelt[longer], end)
        if end == best[1] or len(begun) < 4:
            return best
        cut = self._cut_short(begun, position, words, start, end)
        return (cut, end) if cut else best

    def _cut_short(self, begun: str, position: int, words: Sequence[str], start: int, end: int) -> list[str]:
        """`NORTHWIND TRAD` and `NORTHWIND` may be Northwind Trading. `NORTHWIND FOODS` is not."""
        keys = [
            k for k in self._sorted[position : position + _MOST_NAMES_FOR_A_CUT + 1] if k.startswith(begun)
        ]
        follows_a_name = start and len(begun) < 10 and telling(words[start - 1 : start], self._filler)
        if len(keys) > _MOST_NAMES_FOR_A_CUT or follows_a_name or not telling(words[start:end], self._filler):
            return []
        goes_on = telling(words[end : end + 1], self._filler)
        names = []
        for key in keys:
            if key[len(begun) : len(begun) + 1].isdigit() and len(begun) < 14:
                continue
            for name in self._spelt[key]:
                is_between_words = len(begun) in accumulate(map(len, name.split()))
                if (not goes_on or len(begun) >= 15) if is_between_words else len(begun) >= 7:
                    names.append(name)
        return names
