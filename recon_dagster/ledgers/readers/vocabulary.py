"""The headings and words that a table of cash entries is known to use. Any other raises a question.

English, German, French, Dutch, Spanish, Italian and the Scandinavian languages.
"""

import re
from itertools import product

from recon_dagster.core.currencies import SIGNS, is_currency
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.reading import Field
from recon_dagster.formats.tables.styles import Kind
from recon_dagster.ledgers.settings.definition import REFERENCE_FIELDS, TEXT_FIELDS

_CURRENCY_IN_HEADING = re.compile(r"(?<=[\s(\[_])(?:in )?(?P<mark>[€£$¥]|[A-Za-z]{3})[)\]]?\s*$")


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in text.split(","))


def _pairs(firsts: str, lasts: str) -> tuple[str, ...]:
    return tuple(f"{first} {last}" for first, last in product(_phrases(firsts), _phrases(lasts)))


def currency_in_heading(heading: str) -> str:
    """As in `Amount (EUR)`. A bare $ stays a sign, since it is not always the US dollar."""
    mark = found["mark"].upper() if (found := _CURRENCY_IN_HEADING.search(heading)) else ""
    return SIGNS.get(mark, mark) if len(mark) == 1 or is_currency(mark) else ""


def _figure_key(heading: str) -> str:
    return heading_key(_CURRENCY_IN_HEADING.sub("", heading) if currency_in_heading(heading) else heading)


def _field(name: str, kind: Kind, *headings: tuple[str, ...]) -> Field:
    synonyms = tuple(heading for group in headings for heading in group)
    return Field(name, kind, synonyms, key_of=_figure_key if kind == "number" else heading_key)


_NUMBER = "ref, reference, no, number, num, nr, nbr, id"
_DATES = (
    *_pairs("booking, book, booked, posting, post, posted, entry, transaction, txn, trans, gl", "date, on"),
    *_pairs("accounting, ledger, bank, statement, completed, payment, paid, payout, arrival", "date, on"),
    *_phrases(
        """buchungstag, buchungsdatum, buchung, datum, date comptable, date operation, date d'operation,
        date de l'operation, date de comptabilisation, boekdatum, boekingsdatum, transactiedatum, fecha,
        fecha operacion, fecha contable, data, data contabile, data operazione, dato, bokfort, bokforingsdato,
        bokføringsdato, bokforingsdag, bokforingsdatum, booked, posted, document date, doc date, belegdatum,
        day, date time, timestamp, created, created at, created utc"""
    ),
)
_VALUE_DATES = _phrases(
    """value dt, valuta date, valutadatum, wertstellung, wertstellungsdatum, date de valeur, date valeur,
    rentedatum, fecha valor, data valuta, rentedato, valutadag, settlement date, effective date,
    available on"""
)
_AMOUNTS = _phrases(
    """amt, transaction amount, txn amount, signed amount, booked amount, payment amount, net amount, net,
    betrag, umsatz, buchungsbetrag, montant, bedrag, transactiebedrag, importe, monto, importo, belop, beløp,
    beløb, belopp, value, sum, total"""
)
# In the books a debit is money coming in, and at the bank money going out. Mirrored signs settle which.
BOOKKEEPERS_DEBITS = _phrases(
    "debit, debits, debit amount, debit amt, dr, dr amount, soll, debet, debe, debito, dare"
)
_MONEY_OUT = _phrases(
    """money out, paid out, out, cash out, amount out, outflow, withdrawal, withdrawals, withdrawal amount,
    withdrawal amt, payment, payments, spent, belastung, ausgang, ausgabe, ausgaben, sortie, sorties, af,
    cargo, cargos, uscite, addebiti, ut, ut fra konto, uttag"""
)
_CREDITS = _phrases(
    """credits, credit amount, credit amt, cr, cr amount, haben, kredit, haber, credito, avere, money in,
    paid in, in, cash in, amount in, inflow, deposit, deposits, deposit amount, deposit amt, receipt,
    receipts, received, gutschrift, eingang, einnahme, einnahmen, entree, entrees, bij, abono, abonos,
    entrate, accrediti, inn, inn pa konto, insattning"""
)
_DIRECTION_HEADINGS = (
    *_pairs("debit credit, credit debit, dr cr, cr dr, d c, c d", ", indicator, ind, flag, mark, code"),
    *_phrases(
        """debit or credit, cdt dbt ind, in out, sign, side, soll haben, soll haben kennzeichen, s h, sens,
        af bij, debet credit, signo, segno"""
    ),
)
_REFERENCES = (
    *_phrases(
        "reference, ref, references, referenz, referentie, referencia, riferimento, referanse, referens"
    ),
    *_pairs("payment, invoice, inv, end to end, customer, our, your, their, order, remittance", _NUMBER),
    *_pairs("ref, reference, check, cheque, chq, document, doc, voucher, bill, receipt, external", _NUMBER),
    *_phrases(
        """invoice, order, check, cheque, check or slip no, document, voucher, num, number, no, belegnummer,
        beleg, beleg nr, belegfeld 1, rechnungsnummer, rechnung, kundenreferenz, kundenreferenz end to end,
        piece, no piece, numero de piece, facture, numero, kenmerk, betalingskenmerk, factuurnummer, factura,
        documento, fattura, kid, ocr, bilag, bilagsnr, fakturanr, transaction ref, transaction reference,
        bank ref, bank reference"""
    ),
)
_IDS = (
    *_pairs("transaction, txn, trans, entry, bank, line, item, record, ledger", "id, no, number"),
    *_phrases("fitid, unique id, transaktions id, volgnr, volgnummer, arkivref, arkivreferanse"),
)
_PARTIES = (
    *_pairs(
        """counterparty, payee, payer, beneficiary, party, partner, vendor, supplier, customer, contact,
        merchant, client""",
        ", name",
    ),
    *_phrases(
        """name, payee payer, payer payee, customer vendor, paid to, to from, from to, empfanger,
        auftraggeber,
        auftraggeber empfanger, begunstigter, begunstigter zahlungspflichtiger,
        beguenstigter zahlungspflichtiger, zahlungsempfanger, name zahlungsbeteiligter, geschaftspartner,
        gegenpartei, tiers, beneficiaire, contrepartie, nom, tegenpartij, naam tegenpartij, naam,
        naam omschrijving, beneficiario, contraparte, nombre, controparte, mottaker, motpart, navn,
        mottagare"""
    ),
)
_TEXTS = _phrases(
    """description, narrative, narration, details, detail, particulars, memo, memo description, desc,
    transaction description, transaction details, payment details, remittance, remittance information,
    remittance info, purpose, message, verwendungszweck, buchungstext, beschreibung, libelle,
    libelle operation, libelle ecriture, communication, motif, omschrijving, mededelingen, concepto,
    descripcion, descrizione, causale, tekst, beskrivelse, forklaring, beskrivning, melding, note, notes,
    comment, comments, remarks, label, text"""
)
_ACCOUNTS = (
    *_pairs("bank account, account, acct", "number, no, id, "),
    *_phrases(
        """iban, account iban, konto, kontonummer, auftragskonto, iban auftragskonto, bankkonto, compte,
        numero de compte, rekening, rekeningnummer, iban bban, cuenta, conto, cash account, gl account,
        account code, account name"""
    ),
)
_BATCHES = (
    *_pairs("batch, payment run, run, payout, settlement, deposit, group", "id, no, number, ref, reference"),
    *_phrases("run, payment run, payment batch, payout, sammler, zahllauf, lot, remise, remesa, lote"),
)
_BALANCES = _phrases(
    """running balance, bal, running bal, running total, closing balance, ledger balance, book balance,
    account balance, balance after, balance after transaction, saldo, kontostand, saldo nach buchung, solde,
    saldo na mutatie, saldo na trn"""
)
FIELDS = (
    _field("date", "date", _DATES),
    _field("value_date", "date", _VALUE_DATES),
    _field("debit", "number", BOOKKEEPERS_DEBITS, _MONEY_OUT),
    _field("credit", "number", _CREDITS),
    _field("amount", "number", _AMOUNTS),
    _field("balance", "number", _BALANCES),
    _field("direction", "text", _DIRECTION_HEADINGS),
    _field("type", "text", _pairs("transaction, txn, trans, entry, payment, document, doc", "type")),
    _field(
        "status", "text", _phrases("state, transaction status, payment status, statut, etat, estado, stato")
    ),
    _field(
        "currency",
        "text",
        _phrases("ccy, cur, curr, currency code, wahrung, waehrung, devise, munt, moneda, divisa, valuta"),
    ),
    _field("account", "text", _ACCOUNTS),
    _field("batch", "text", _BATCHES),
    _field("id", "text", _IDS),
    _field("counterparty", "text", _PARTIES),
    *(_field(name, "text", _REFERENCES) for name in REFERENCE_FIELDS),
    *(_field(name, "text", _TEXTS, _PARTIES) for name in TEXT_FIELDS),
)
# Columns that say nothing of how much moved, in which account, or whether it did.
HARMLESS_HEADINGS = frozenset(
    map(
        heading_key,
        (
            *_DATES, *_VALUE_DATES, *_REFERENCES, *_IDS, *_PARTIES, *_TEXTS,
            *_pairs("invoice, due, order", "date"),
            *_pairs("created, entered, posted, prepared, approved", "by"),
            *_pairs("journal, vendor, supplier, payee, row, sequence, statement, mandate, creditor", _NUMBER),
            *_pairs("counterparty, payee, beneficiary, contra, offset, counter", "account, iban, bic, bank"),
            *_phrases(
                """line, row, seq, entry, journal, period, year, month, time, user, category, subcategory,
                class, tag, tags, department, cost centre, cost center, project, location, branch,
                source, split,
                method, payment method, channel, sort code, bic, swift, bank, bank name, account name,
                account holder, email, customer email, address, city, country, available balance, kategorie,
                kostenstelle, gegenkonto, blz, bic swift code, kontonummer iban, mandatsreferenz,
                glaubiger id,
                glaeubiger id, categorie, code journal, tegenrekening, mutatiesoort, categoria,
                kategori"""
            ),
        ),
    )
)  # fmt: skip

DIRECTIONS = {
    "debit": _phrases(
        """d, dr, dr., db, debit, dbit, s, soll, debet, af, out, outflow, outgoing, money out, paid out,
        withdrawal, -, belastung, ausgang, cargo, debe, debito, dare, ut"""
    ),
    "credit": _phrases(
        """c, cr, cr., credit, crdt, h, haben, k, kredit, bij, in, inflow, incoming, money in, paid in,
        deposit, +, gutschrift, eingang, abono, haber, credito, avere, inn"""
    ),
}
# A payment is money out in a cash book and money in at a shop, so these give a direction only side by side.
PAIRED_DIRECTIONS = {
    "debit": _phrases("payment, paid, spend, spend money, sent, expense"),
    "credit": _phrases("receipt, received, receive, receive money, income"),
}
STATUSES = {
    "booked": _phrases(
        """booked, book, posted, settled, completed, complete, cleared, uncleared, reconciled, unreconciled,
        paid, executed, processed, succeeded, success, successful, final, gebucht, umsatz gebucht, ausgefuhrt,
        comptabilise, execute, geboekt, contabilizado, contabilizzato, bokfort, bokført, bokford, bogført"""
    ),
    "pending": _phrases(
        """pending, pdng, unposted, scheduled, draft, vorgemerkt, umsatz vorgemerkt, en attente,
        in behandeling, pendiente, in attesa, reservert, reserverad"""
    ),
    "ignore": _phrases("void, voided, cancelled, canceled, failed, declined, rejected, deleted"),
}
# A type that is made of these words names an entry that counts as it is written.
TYPE_WORDS = frozenset(
    """ach acct adjustment atm bacs bank bgc bill bp card cash chaps charge charges check cheque chg chq cpt
    cr credit customer d c dd deb debit dep deposit direct dividend dr dslip eft entry expense faster fee fees
    fpi fpo general in income incoming int interest invoice je journal loan manual misc money order other out
    outgoing pay payment payments payout payroll pmt pos purchase receipt receive received refund rent
    reversal run salary sale sales sepa service so spend standing supplier tax tfr transfer trf vendor wire
    withdrawal xfer""".split()  # noqa: SIM905
)
# In a title, beside the words that any title may hold.
TITLE_WORDS = re.compile(
    r"(?i)\b(?:general|book|cashbook|gl|entries|journal|reconciliation|detail|movements|current|checking"
    r"|operating|business|main|iban|bic|positions?|holdings|hauptbuch|kontoblatt|grand|livre|grootboek)\b"
)
_AS_OF = r"(?:\W+(?:as|at|of|on|per|am|au|al|vom|zum)\b)*(?:\W+[a-z]*\W*\d[\w\s.,/-]*)?\W*"
OPENING_LABEL = re.compile(
    r"\W*(?:(?:opening|beginning|starting|start|previous|initial) bal(?:ance)?"
    r"|(?:balance )?(?:brought forward|b/[fd]|b/fwd)|balance forward|anfangs(?:saldo|bestand)|saldovortrag"
    r"|eroffnungssaldo|alter (?:saldo|kontostand)|solde (?:initial|precedent|d.ouverture)|ancien solde"
    rf"|beginsaldo|saldo (?:inicial|anterior|iniziale)|in[ng]+aende (?:saldo|balanse?)){_AS_OF}"
)
CLOSING_LABEL = re.compile(
    r"\W*(?:(?:closing|ending|end|final|new) bal(?:ance)?|(?:balance )?(?:carried forward|c/[fd]|c/fwd)"
    r"|end(?:saldo|bestand)|schluss(?:saldo|bestand)|neuer (?:saldo|kontostand)|solde (?:final|de cloture)"
    rf"|nouveau solde|eindsaldo|saldo finale?|utgaende (?:saldo|balanse?)){_AS_OF}"
)
