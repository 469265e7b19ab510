"""The ledgers tables: what was delivered, what each run finds, and what is kept from day to day."""

from dataclasses import replace

from recon_dagster.formats.bank.models import Status
from recon_dagster.ledgers.models import Side
from recon_dagster.ledgers.models.stored import HandState, ItemKind
from recon_dagster.warehouse.tables import (
    BOOLEAN,
    DATE,
    DECIMAL,
    DELIVERY_ID,
    INTEGER,
    JSON,
    PARTITION_KEY,
    TEXT,
    TEXTS,
    TIMESTAMP,
    Column,
    Schema,
    Table,
)


def _optional(name: str, kind: str, description: str) -> Column:
    return Column(name, kind, description, nullable=True)


_SIDE = Column("side", TEXT, "Ours, such as the books, or theirs, such as the bank.", values=Side)
_RECONCILIATION = Column("reconciliation", TEXT, "The name of its definition and inbox folder.")
_ROW = Column("row", INTEGER, "Its line or row in the file.")
_FORMAT = Column("format", TEXT, "The file's format.")
_WORDS = (
    Column("refs", TEXTS, "Its references."),
    Column("counterparty", TEXT, "Who paid or was paid."),
    Column("text", TEXT, "Its narrative."),
)
_FOR_MATCHING = (
    Column("bank_id", TEXT, "The sender's own id for it."),
    Column("batch", TEXT, "The payment run that it belongs to."),
    Column("details", JSON, "The payments inside a batch, with the file's signs."),
    Column("iban", TEXT, "The counterparty's IBAN."),
)
_ITEM = (
    PARTITION_KEY,
    Column("item_id", TEXT, "Made from what the entry says, so a changed entry has a new one."),
    _SIDE,
    Column("kind", TEXT, "Whether it dates from before the opening balance.", values=ItemKind),
    Column("day", DATE, "The day on which it was booked."),
    Column("amount", DECIMAL, "With their side's signs."),
    *_WORDS,
    DELIVERY_ID,
    _ROW,
)
_MEMBERS = (
    Column("ours", TEXTS, "The ids of our items."),
    Column("theirs", TEXTS, "The ids of their items."),
    Column("difference", DECIMAL, "Theirs less ours."),
)

STATEMENTS = Table(
    "ledgers_statements",
    "Each delivered statement, a table's rows of one account, or a whole table that is compared by key.",
    (
        DELIVERY_ID,
        Column("number", INTEGER, "Its place in the file, from 1."),
        _RECONCILIATION,
        _SIDE,
        Column("is_opening", BOOLEAN, "Whether it lists the items that were open at the start."),
        Column("sender", TEXT, "Its side, account and currency as written; see `ledgers_accounts`."),
        Column("file_name", TEXT, "The name of its file."),
        _FORMAT,
        _ROW,
        Column("account", TEXT, "As the file writes it."),
        Column("currency", TEXT, "As the file writes it."),
        Column("sequence", TEXT, "Its number and page."),
        _optional("opening", DECIMAL, "The balance that it starts from."),
        _optional("opening_on", DATE, "The day of that balance."),
        _optional("closing", DECIMAL, "The balance that it ends with."),
        _optional("closing_on", DATE, "The day of that balance."),
        _optional("ends_on", DATE, "The last day that it says it lists."),
        _optional("first_day", DATE, "The day of its first entry."),
        _optional("last_day", DATE, "The last day that it reaches; by key, the date that it states."),
        Column("entry_sum", DECIMAL, "The sum of its booked entries."),
        Column("continues", BOOLEAN, "Whether it goes on in a further page."),
        Column("is_continued", BOOLEAN, "Whether it goes on from an earlier page."),
        _optional("period_start", DATE, "The first day that a table says it covers."),
        _optional("period_end", DATE, "The last such day."),
        Column("says_in_or_out", BOOLEAN, "Whether its file says which entries are money coming in."),
        Column("is_correction", BOOLEAN, "Whether it replaces what was sent for its day."),
        Column("faults", TEXTS, "The totals and counts that its entries do not bear out."),
        Column("questions", JSON, "What its file raises. These hold its account."),
        Column("digest", TEXT, "A hash of all that was read from it."),
    ),
)
ENTRIES = Table(
    "ledgers_entries",
    "Every delivered entry as written, also those that are pending or were sent again.",
    (
        DELIVERY_ID,
        Column("number", INTEGER, "The statement that holds it."),
        Column("position", INTEGER, "Its place among the file's records, from 1."),
        _ROW,
        _optional("booked_on", DATE, "The booking date."),
        _optional("value_on", DATE, "The value date."),
        Column("amount", DECIMAL, "With the file's sign; a credit is positive."),
        *_WORDS,
        *_FOR_MATCHING,
        Column("status", TEXT, "Only booked entries count.", values=Status),
    ),
)
ACCOUNTS = Table(
    "ledgers_accounts",
    "The account that each partition stands for, and the names under which the files bring it.",
    (
        PARTITION_KEY,
        _RECONCILIATION,
        Column("title", TEXT, "The definition's title."),
        Column("name", TEXT, "The definition's name for it, or else their side's."),
        Column("currency", TEXT, "Empty if nothing names one."),
        Column("is_keyed", BOOLEAN, "Whether it is a whole reconciliation that is compared by key."),
        Column("mirrored", BOOLEAN, "Whether our signs are turned round."),
        Column("senders", TEXTS, "The `sender` of each of its statements."),
        Column("notes", TEXTS, "What was taken for granted."),
        Column("questions", JSON, "The open questions about its files, its names and the signs."),
        Column("basis", TEXT, "A hash of its statements and definition."),
    ),
    key=("partition_key",),
)

OPEN_ITEMS = Table("ledgers_open_items", "The items that are in no match, and so are carried forward.", _ITEM)
SUGGESTIONS = Table(
    "ledgers_suggestions",
    "What a person might match among the open items.",
    (
        PARTITION_KEY,
        Column("rank", INTEGER, "The likeliest is 1."),
        *_MEMBERS,
        Column("reason", TEXT, "What speaks for it, and why no rule made the match."),
    ),
)
SIDES = Table(
    "ledgers_sides",
    "How far each side of an account has been counted. The next run goes on from here.",
    (
        PARTITION_KEY,
        _SIDE,
        _optional("last_delivery_id", INTEGER, "The last delivery that was counted."),
        Column("files_digest", TEXT, "A hash of what was counted, and of the definition and answers."),
        Column("rules_digest", TEXT, "A hash of the definition's matching rules."),
        _optional("reach", DATE, "The last day that its files reach."),
        _optional("covers_until", DATE, "That day with the grace period added."),
        _optional(
            "opening", DECIMAL, "Its files' balance before their first entry, with their side's signs."
        ),
        _optional("closing", DECIMAL, "Their balance after the last."),
        _optional("defined_on", DATE, "The day of the definition's opening balance."),
        _optional("defined", DECIMAL, "That balance."),
        Column("set_aside", JSON, "For each reason, the number and sum of the entries that do not count."),
        Column("faults", JSON, "Gaps and wrong sums."),
        Column("questions", JSON, "The open questions about entries that were repeated or left out."),
    ),
)
RECONCILIATION = Table(
    "ledgers_reconciliation",
    "The lines of each account's statement, from the balance per bank to the balance per books.",
    (
        PARTITION_KEY,
        Column("as_of", DATE, "The last day that their files reach."),
        Column("line", INTEGER, "From 1."),
        Column("kind", TEXT, "balance, section, band, item, total or signature."),
        Column("label", TEXT, "Its words."),
        _optional("day", DATE, "An item's date."),
        _optional("age_days", INTEGER, "Its age on the statement's day."),
        _optional("amount", DECIMAL, "What it adds to the balance per bank; null where it is not known."),
        Column("note", TEXT, "Where a balance comes from."),
    ),
)
DIFFERENCES = Table(
    "ledgers_differences",
    "Where two tables that are compared by key differ, as of their one date.",
    (
        PARTITION_KEY,
        Column("as_of", DATE, "The date of both tables."),
        Column("key", TEXTS, "The row's key."),
        _optional("field", TEXT, "The column that differs; null for a row that has no partner."),
        _optional("ours", TEXT, "Our value, or the number of our row without a partner."),
        _optional("theirs", TEXT, "The same for theirs."),
        _optional("difference", DECIMAL, "Theirs less ours, where both are figures."),
        Column("is_tolerated", BOOLEAN, "Whether it is within the column's tolerance."),
    ),
)

ITEMS = Table(
    "ledgers_items",
    "Every entry that counts, once, with the match that it is in.",
    (
        *_ITEM,
        *_FOR_MATCHING,
        _FORMAT,
        _optional("match_id", TEXT, "Shared by the items of one match."),
        _optional("rule", TEXT, "The rule that made the match, or `by hand`."),
        _optional("cleared_on", DATE, "The latest day in the match. Before it, the item was open."),
    ),
)
# Only ever a draft: the items that the run in hand changes.
CHANGED_ITEMS = replace(ITEMS, name="ledgers_changed_items")
HAND_MATCHES = Table(
    "ledgers_hand_matches",
    "The matches that people made or broke.",
    (
        PARTITION_KEY,
        Column("match_id", TEXT, "Made from the ids of its items."),
        *_MEMBERS,
        Column("state", TEXT, "A match has lapsed while one of its items is gone.", values=HandState),
        Column("reason", TEXT, "Why it differs, or was broken."),
        Column("made_by", TEXT, "Who made or broke it."),
        Column("made_at", TIMESTAMP, "When (UTC)."),
        _optional("confirmed_by", TEXT, "The second person."),
    ),
    key=("partition_key", "match_id"),
)
ENTERED = Table(
    "ledgers_entered_balances",
    "The balances that people gave where the files state none.",
    (
        PARTITION_KEY,
        _SIDE,
        Column("day", DATE, "It is the balance at the end of this day."),
        Column("amount", DECIMAL, "With their side's signs."),
        Column("entered_by", TEXT, "Who gave it."),
    ),
    key=("partition_key", "side", "day"),
)
SIGNATURES = Table(
    "ledgers_signatures",
    "The latest signature under each day's statement. The audit trail has the earlier ones.",
    (
        PARTITION_KEY,
        Column("day", DATE, "The statement's day."),
        Column("bank", DECIMAL, "The balance per bank that was signed for."),
        Column("books", DECIMAL, "The balance per books."),
        Column("fingerprint", TEXT, "A hash of the figures and open items."),
        Column("signed_by", TEXT, "Who signed."),
        Column("signed_at", TIMESTAMP, "When (UTC)."),
        _optional("lapsed_at", TIMESTAMP, "When the statement changed (UTC)."),
    ),
    key=("partition_key", "day"),
)

BY_PEOPLE = (HAND_MATCHES, ENTERED, SIGNATURES)
RESULTS = (OPEN_ITEMS, SUGGESTIONS, SIDES, RECONCILIATION, DIFFERENCES)
SCHEMA = Schema("recon_dagster.ledgers", (STATEMENTS, ENTRIES, ACCOUNTS, *RESULTS, ITEMS, *BY_PEOPLE))
