"""Finds one side's names in the other's narratives: in capitals, cut short, without accents or legal form."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Sequence, Set
from functools import lru_cache
from itertools import accumulate, pairwise

from recon_dagster.core.text import folded
from recon_dagster.matching.clues.spellings import (
    consonants,
    has_other_mark,
    is_cut_within_word,
    is_mark,
    is_misspelt,
    is_shortened,
    part_ways,
)

_WORD = re.compile(r"[^\W_]+")
_SPACES = bytes(code if chr(code).isalnum() else 32 for code in range(256))
_LETTERS = str.maketrans({"ø": "o", "æ": "a", "œ": "o", "ł": "l", "đ": "d", "ı": "i", "’": "'"})
_UMLAUT = re.compile(r"(?<![ae])uee?")  # the UE of Bauer or Neuer is none
_MOST_NAMES_TO_TRY = 20
_MOST_WORDS_KEPT = 100_000
_LAST_LETTER = "\U0010ffff"
# A number after one of these words says who is paid, not which payment it is.
PARTIES = ("client", "customer", "payee", "supplier", "vendor")


def words_in(text: str) -> list[str]:
    plain = text.lower() if text.isascii() else folded(text).translate(_LETTERS)
    # Banks write ü as U or as UE, so both lose the E. Rüegg may be RUEEGG, which loses two.
    plain = plain.replace("ae", "a").replace("oe", "o").replace("aa", "a").replace("'", "")
    if "ue" in plain:
        plain = _UMLAUT.sub("u", plain)
    # Three times as quick as the pattern, and nearly every narrative is ASCII.
    words = plain.encode().translate(_SPACES).decode().split() if plain.isascii() else _WORD.findall(plain)
    if _SPECIAL.isdisjoint(words):
        return words
    kept: list[str] = []
    for word in words:
        if word.isdigit() and kept and kept[-1] in PARTIES:
            kept[-1] += word
        elif word not in _JOINERS:
            kept.append(word)
    return kept


_JOINERS = frozenset(("and", "und", "et", "the", "mr", "mrs", "ms", "dr"))
_SPECIAL = _JOINERS.union(PARTIES)
_LEGAL_FORMS = frozenset(
    words_in("""
    ab ag aps as asa bv co company corp corporation cie ek gbr gmbh inc incorporated kg limited llc llp lp
    ltd ltda nv ohg oy oyj plc pte pty sa sarl sas se sl spa srl ug
    """)
)
_CUT_LEGAL_FORMS = frozenset(form[:end] for form in _LEGAL_FORMS for end in range(1, len(form)))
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
    thank thanks you danke kundennr verwendungszweck zahlungseingang vom abwa abwe motif pour recu emis
    payout concepto pago transferencia recibo bonifico causale iban bic kid ocr desc descr det obi orig type
    """)
)
# Words by which a line says that it holds several payments.
COLLECTIVE = frozenset(
    words_in("""
    batch bulk deposit deposits items lockbox lodgement multiple origination payments payout payroll run
    salaries settlement suppliers takings transfers wages sammelbuchung sammelgutschrift sammellastschrift
    sammelüberweisung sammler lot remise virements verzamelbetaling remesa bonifici distinta samlepost
    """)
)
# Words that name nobody, and yet describe one payment.
SINGLE = frozenset(words_in("card cash check cheque chk chq pos purchase standing sto withdrawal"))
REVERSING = frozenset(
    words_in("""
    cancel cancellation cancelled correction recall rejected return returned rev reversal reverse reversed
    nsf rtn rvsl storno unpaid void voided rücklastschrift rückbuchung annulation rejet
    """)
)


def telling(words: Iterable[str], filler: Container[str]) -> list[str]:
    """The words that may name someone."""
    return [
        word
        for word in words
        if word not in filler and (word.isalpha() or word.startswith(PARTIES))
        if len(word) > 2 or not word.isascii()  # 例子 is a whole name
    ]


def stated_name(counterparty: str) -> str:
    """Its words without the legal form, or nothing for a placeholder such as `N/A` or `Unknown`."""
    words = words_in(counterparty)
    size = 4  # S.A.R.L. is four words
    while size:
        if size < len(words) and "".join(words[-size:]) in _LEGAL_FORMS:
            del words[-size:]
            size = 4
        else:
            size -= 1
    return " ".join(words) if not FILLER.issuperset(words) and words != ["n", "a"] else ""


def implied_name(words: Sequence[str], filler: Container[str]) -> str:
    """For an item with no name of its own: the first run of words in its text that may be one."""
    run: list[str] = []
    short = ""
    for word, following in pairwise((*words, "")):
        if len(word) <= 3 - bool(run) and following.isdigit():  # the prefix of a reference, or a short name
            short = short or (word if telling((word,), filler) else "")
            is_name = False
        elif len(word) == 1:  # an initial, or a letter of S.p.A.
            is_name = len(run) == 1 and len(following) > 1 and word.isalpha()
            if run and not is_name and word.isalpha() and len(following) != 1:  # Fund B
                return " ".join((*run, word))
        else:
            is_name = word not in filler and (word.isalpha() or word.startswith(PARTIES))
        if is_name and (run or telling((word,), filler)):
            run.append(word)
        elif run:
            break
    return " ".join(run) or short


def _abbreviates(words: Sequence[str], name: str, filler: Container[str]) -> bool:
    """`NORTHWIND TRDG` and `NORTHWNID TRADING` may be Northwind Trading. `NORTHWIND TOYS` is not."""
    first, *rest = name.split()
    if not is_misspelt(words[0], first):
        return False
    end = 1
    for short, full in zip(words[1:], rest, strict=False):
        if not (is_shortened(short, full) or is_misspelt(short, full)):
            break
        end += 1
    has_ended = end > len(rest) or (end > 1 and not telling(words[end : end + 1], filler))
    return has_ended and sum(map(len, words[:end])) >= 6


class Directory:
    """The names of one side, sorted without their spaces, so that a narrative is searched for all at once."""

    def __init__(self, stated: Set[str], implied: Set[str], filler: Container[str]) -> None:
        self._filler, self._stated = filler, stated
        self._spelt: dict[str, list[str]] = {}
        self._turned: dict[tuple[str, ...], list[str]] = {}
        self._sounding: dict[tuple[str, str], list[str]] = {}
        for name in sorted(filter(None, stated | implied)):
            words = name.split()
            self._spelt.setdefault("".join(words), []).append(name)
            self._sounding.setdefault((consonants(words[0])[:3], "".join(words[1:2])[:1]), []).append(name)
            if len(words) == 2 and words[1].isalpha():
                first, last = words
                for spelling in ((last, first), (first[0], last), (last, first[0])):
                    self._turned.setdefault(spelling, []).append(name)
        self._marked = {name for name in stated | implied if any(map(is_mark, name.split()[1:]))}
        self._sorted = [*sorted(self._spelt), _LAST_LETTER]
        self._span = lru_cache(_MOST_WORDS_KEPT)(self._span_of)
        self._starts = {name[:length] for name in self._spelt for length in (1, 2, 3, 4)}
        self._starts.update(first[:4] for first, _ in self._turned)

    def _span_of(self, word: str) -> tuple[int, int]:
        """Where the names lie that begin with it."""
        return bisect_left(self._sorted, word), bisect_left(self._sorted, word + _LAST_LETTER)

    def named_by(self, field: str, name: str) -> list[str]:
        """For a name field, which reads as `name`. Every word of it counts, even one such as Bank."""
        return [
            found
            for found in self.named_in(words_in(field))
            if not part_ways(name, found)
            # A name that was only guessed may be a piece of one. Its narrative shows whether it is this one.
            and (found in self._stated or found == name or f" {found} " not in f" {name} ")
        ]

    def named_in(self, words: Sequence[str]) -> list[str]:
        found: list[str] = []
        resume = 0
        for start, word in enumerate(words):
            if start < resume or word[:4] not in self._starts:
                continue
            names, end = self._longest_from(words, start)
            # One word that was only guessed to be a name may be the end of somebody else's.
            if (
                end == start + 1
                and word in names
                and word not in self._stated
                and self._follows_name(words, start)
            ):
                names = [name for name in names if name != word]
            if end < start + 2 and (turned := self._turned_at(words, start)):
                names, end = names + turned, start + 2
            found += names
            resume = end
        found = found or self._mangled_in(words)
        if self._marked.isdisjoint(found):
            return found
        return [name for name in found if not has_other_mark(words, name)]

    def _follows_name(self, words: Sequence[str], start: int) -> bool:
        return bool(start and telling(words[start - 1 : start], self._filler))

    def _turned_at(self, words: Sequence[str], start: int) -> list[str]:
        """SMITH JOHN, J SMITH or SMITH J, unless SMITH is part of a longer name."""
        names = self._turned.get(tuple(words[start : start + 2]), [])
        if names and len(words[start]) == 1:
            return names if self._longest_from(words, start + 1)[1] <= start + 2 else []
        return [] if names and len(words[start + 1]) == 1 and self._follows_name(words, start) else names

    def _mangled_in(self, words: Sequence[str]) -> list[str]:
        found: list[str] = []
        for start, (word, following) in enumerate(pairwise((*words, ""))):
            if word[:1] in self._starts and word not in self._filler and word.isalpha():
                for initial in {"", following[:1]}:
                    names = self._sounding.get((consonants(word)[:3], initial), ())
                    if len(names) <= _MOST_NAMES_TO_TRY:
                        found += (name for name in names if _abbreviates(words[start:], name, self._filler))
        return found

    def _longest_from(self, words: Sequence[str], start: int) -> tuple[list[str], int]:
        best: tuple[list[str], int] = ([], start)
        begun, position, end = "", 0, start
        first, last = self._span(words[start])
        for word in words[start:]:
            longer = begun + word
            index = bisect_left(self._sorted, longer, position, last) if begun else first
            if index == last or not self._sorted[index].startswith(longer):
                before = self._sorted[index - 1]
                form = longer[len(before) :] if longer.startswith(before) else ""
                if form in _LEGAL_FORMS or (len(before) > 9 and form in _CUT_LEGAL_FORMS):  # ACMELTD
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
        last = min(position + _MOST_NAMES_TO_TRY + 1, len(self._sorted))
        keys = self._sorted[position : bisect_left(self._sorted, begun + _LAST_LETTER, position, last)]
        follows_a_name = len(begun) < 10 and self._follows_name(words, start)
        if len(keys) > _MOST_NAMES_TO_TRY or follows_a_name or not telling(words[start:end], self._filler):
            return []
        goes_on = telling(words[end : end + 1], self._filler)
        names = []
        for key in keys:
            if key[len(begun) : len(begun) + 1].isdigit() and len(begun) < 14:
                continue
            for name in self._spelt[key]:
                if len(begun) in accumulate(map(len, name.split())):
                    is_cut = not goes_on
                else:
                    is_cut = len(begun) >= 7 and is_cut_within_word(name, len(begun))
                if is_cut:
                    names.append(name)
        return names
