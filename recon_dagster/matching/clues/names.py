"""Reads the words of a name or narrative, and knows which of them name nobody."""

import re
from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise, takewhile

from recon_dagster.core.text import folded

_WORD = re.compile(r"[^\W_]+")
_SPACES = bytes(code if chr(code).isalnum() else 32 for code in range(256))
_LETTERS = str.maketrans({"ø": "o", "æ": "a", "œ": "o", "ł": "l", "đ": "d", "ı": "i", "’": "'"})
_UMLAUT = re.compile(r"(?<![ae])uee?")  # the UE of Bauer or Neuer is none
# Not the comma of `SMITH, JONES & CO`, nor the hyphen of `MIN-JUN`.
_SEPARATOR = re.compile(r"[/:;*|]| [-–,]")
_TWO_LETTERS = re.compile(r"(?<![\w/'’-])[a-z]{2}(?![\w'’]|[-/.]\d)")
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
LEGAL_FORMS = frozenset(
    words_in("""
    ab ag aps as asa bv co company corp corporation cie ek gbr gmbh inc incorporated kg limited llc llp lp
    ltd ltda nv ohg oy oyj plc pte pty sa sarl sas se sl spa srl ug
    """)
)
CUT_LEGAL_FORMS = frozenset(form[: end + 1] for form in LEGAL_FORMS for end in range(len(form)))
_SAME_FORMS = {
    **dict.fromkeys(("co", "company", "cie"), ""),
    **dict.fromkeys(("corp", "corporation", "incorporated"), "inc"),
    "limited": "ltd",
}
MONTHS = frozenset(
    words_in("""
    jan feb mar apr may jun jul aug sep oct nov dec january february march april june july august september
    october november december
    """)
)
# Banks' words that no name holds, so a name ends where one of them stands.
CODES = frozenset(
    words_in("""
    acct ach amount bacs batch bgc ccd chaps cheque chk chq cleared cred ctx date ddr debit dep deposit eft
    eref faster fpi fpo fps incoming indn inv invoice invoices inward kref misc mref nonref notprovided ord
    order outgoing outward paid partial payment pmt pos ppd purchase pymt receipt received ref reference remi
    remittance sct sdd sent sepa settlement standing sto svwz tfr trace transaction trf trn trtp txn unknown
    withdrawal xfer chf eur gbp usd basislastschrift dauerauftrag gutschrift lastschrift rechnung
    sammelüberweisung sammler überweisung zahlung facture paiement prlv prélèvement remise vir virement
    betaling factuur incasso overboeking thank thanks danke kundennr verwendungszweck zahlungseingang abwa
    abwe motif recu emis payout concepto pago transferencia recibo bonifico causale iban bic kid ocr desc
    descr obi orig
    """)
)
# They name nobody alone, and yet may go on a name, as in Lloyds Bank and First Direct.
EVERYDAY = frozenset(
    words_in("""
    acc account advice auto automated bank banking bill bulk card cash check clearing collection counter
    credit credits customer des det direct domestic electronic end entry file for from funds giro instant item
    items journal name not online out part pay payments pour provided run supplier suppliers swift transfer
    type vendor via vom web wire with you
    """)
)
# Words that are known to name nobody. Any other word may be a payee, until the data shows that it is not.
FILLER = CODES | EVERYDAY | LEGAL_FORMS | MONTHS
# Codes and small words. Any other two letters may be a name, as BP is.
SHORT_CODES = LEGAL_FORMS.union(
    words_in("""
    al am an at by ck cn cr ct da db dd de di du el en fp fx id im in la le no nr of on op rg so to tr tx zu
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


def short_names(text: str, codes: Container[str]) -> list[str]:
    """Words of two letters that may name someone, unlike the SI of `SI/2025/17`."""
    return [word for word in _TWO_LETTERS.findall(text.lower()) if word not in codes and word not in _JOINERS]


def phrase_ends(text: str) -> list[int]:
    """After how many words each separator stands, and the text ends."""
    return list(accumulate(len(words_in(phrase)) for phrase in _SEPARATOR.split(text)))


def name_and_form(counterparty: str) -> tuple[str, str]:
    """Its words, and its legal form apart. A placeholder such as `N/A` or `Unknown` is no name."""
    words, forms = words_in(counterparty), ""
    size = 4  # S.A.R.L. is four words
    while size:
        if size < len(words) and (form := "".join(words[-size:])) in LEGAL_FORMS:
            forms = f" {form}{forms}"
            del words[-size:]
            size = 4
        else:
            size -= 1
    return (" ".join(words), forms) if not FILLER.issuperset(words) and words != ["n", "a"] else ("", "")


def stated_name(counterparty: str) -> str:
    return name_and_form(counterparty)[0]


def leading_form(words: Sequence[str]) -> str:
    """The legal form with which these words start, if any."""
    if not words or len(words[0]) > 1:
        return words[0] if words and words[0] in LEGAL_FORMS else ""
    letters = "".join(takewhile(lambda word: len(word) == 1 and word.isalpha(), words))
    return letters if letters in LEGAL_FORMS else ""


@cache
def forms_differ(one: str, other: str) -> bool:
    """Acme Ltd and Acme GmbH are two companies. `SA` may be SARL cut short, and Ltd part of Pty Ltd."""
    first, second = ({_SAME_FORMS.get(word, word) for word in form.split()} - {""} for form in (one, other))
    return bool(first and second) and not any(
        a.startswith(b) or b.startswith(a) for a in first for b in second
    )


def starts_reference_or_date(words: Sequence[str]) -> bool:
    """As `SI 2025 17` and `3 MAR` do."""
    if len(words) < 2 or len(words[0]) > 2:
        return False
    return words[1].isdigit() or (words[0].isdigit() and words[1] in MONTHS)


def implied_name(words: Sequence[str], filler: Container[str]) -> str:
    """For an item with no name of its own: the first run of words in its text that may be one."""
    for start, (word, following) in enumerate(pairwise((*words, ""))):
        if telling((word,), filler) and not (len(word) == 3 and following.isdigit()):
            end = start + 1
            while end < len(words) and not words[end - 1].isdigit() and _goes_on_name(words[end:], filler):
                end += 1
            first = start
            while first and len(words[first - 1]) == 1 and words[first - 1].isalpha():  # initials
                first -= 1
            return " ".join(words[first:end])
    return "".join(telling(words, filler)[:1])  # what seemed the prefix of a reference may be a short name


def _goes_on_name(words: Sequence[str], filler: Container[str]) -> bool:
    word = words[0]
    if leading_form(words) or starts_reference_or_date(words):
        return False
    if word.isdigit():  # as in `FLAT 2` and `PARTNERS 2019 LP`
        return len(word) <= 2 or bool(leading_form(words[1:]))
    return word in EVERYDAY or (word not in filler and (word.isalpha() or word.startswith(PARTIES)))
