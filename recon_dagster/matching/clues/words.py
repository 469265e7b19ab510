"""Splits a name or narrative into words, and lists the words whose meaning is known."""

import re

from recon_dagster.core.text import folded
from recon_dagster.formats.dates import MONTH_NAMES

_WORD = re.compile(r"[^\W_]+")
_SPACES = bytes(code if chr(code).isalnum() else 32 for code in range(256))
_LETTERS = str.maketrans({"ø": "o", "æ": "a", "œ": "o", "ł": "l", "đ": "d", "ı": "i", "’": "'"})
_UMLAUT = re.compile(r"(?<![ae])uee?")  # the UE of Bauer or Neuer is none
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
        elif word not in JOINERS:
            kept.append(word)
    return kept


JOINERS = frozenset(("and", "und", "et", "the", "mr", "mrs", "ms", "dr"))
_SPECIAL = JOINERS.union(PARTIES)
LEGAL_FORMS = frozenset(
    words_in("""
    ab ag aps as asa bv co company corp corporation cie ek gbr gmbh inc incorporated kg limited llc llp lp
    ltd ltda nv ohg oy oyj plc pte pty sa sarl sas se sl spa srl ug
    """)
)
CUT_LEGAL_FORMS = frozenset(form[: end + 1] for form in LEGAL_FORMS for end in range(len(form)))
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
# They may go on a name, as in Garage du Port.
PARTICLES = frozenset(words_in("al am an at by da de di du el en im in la le of op zu"))
# Any other two letters may be a name, as BP is.
SHORT_CODES = (
    LEGAL_FORMS | PARTICLES | frozenset(words_in("ck cn cr ct db dd fp fx id no nr on rg so to tr tx"))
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
# What a reversal may say without naming another payment: that it is one, and why.
OF_A_REVERSAL = REVERSING.union(
    words_in("""
    account by closed duplicate entry error for funds in instruction insufficient item no not note of on paid
    payer payment pmt posted posting previous ref refer to transaction trn wrong buchung deckung fehlbuchung
    mangels zahlung erreur insuffisante paiement provision
    """)
)
# Stored standing rules rest on names that still end in these, so they are only passed over.
RARER_LEGAL_FORMS = frozenset(words_in("cic cv doo eurl hb kb kft pllc sasu sci scop snc sro vof"))
# Words by which a line says that a card paid a shop, whose town stands beside its name.
CARDS = frozenset(
    words_in("""
    card cd checkcard contactless mastercard maestro pos purchase visa kartenzahlung carte cb betaalpas
    kortköp varekjøp tarjeta
    """)
)
# They carry payments for others.
AGENTS = frozenset(("paypal", "sumup", "venmo", "zelle", "zettle"))
# They stand beside a whole name without changing it: titles, who carried the payment, and what it is for.
ASIDES = CARDS.union(
    AGENTS,
    *map(words_in, MONTH_NAMES),
    words_in("""
    miss herr frau firma mme mlle dhr mevr sig von van aan naar fra til till per favour www com annual balance
    bonus charge charges commission conf contract dividend expenses fee fees final fuel goods instalment
    insurance interest lease licence license loan lunch maintenance membership monthly payroll postage premium
    quarterly refund reimbursement rent rental renewal retainer salary sales service services consulting
    subscription supplies travel wages weekly abschlag beitrag erstattung gehalt lohn miete reisekosten
    cotisation encaissement loyer salaire huur naam omschrijving ontvangst salaris adeudo alquiler cobro
    factura nomina addebito affitto fattura stipendio bankgiro autogiro betalning faktura hyra inbetalning
    leie lön överföring tack acompte commande merci règlement rum solde anzahlung apt flat week
    """),
)
