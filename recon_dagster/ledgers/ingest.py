"""From a delivered file to rows, and from all the files of a reconciliation to its accounts."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question, restored
from recon_dagster.core.canonical import digest, to_json
from recon_dagster.core.errors import InputError, ReconError, quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.text import listed
from recon_dagster.engine.cases.answering import ask
from recon_dagster.engine.contract import Parsed, Step, Workspace
from recon_dagster.engine.intake.delivery_cases import file_findings
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.formats.bank.models import Entry, Statement
from recon_dagster.ledgers import tables
from recon_dagster.ledgers.models import NAME, Item, Origin, Reading, Sent, Side, statements_sent
from recon_dagster.ledgers.models.stored import KEYED, StoredAccount
from recon_dagster.ledgers.readers.cash import read_cash
from recon_dagster.ledgers.readers.definitions import stored_definition
from recon_dagster.ledgers.readers.keyed.dating import stated_date
from recon_dagster.ledgers.readers.keyed.layout import layout_of
from recon_dagster.ledgers.readers.keyed.loading import load_tables
from recon_dagster.ledgers.rules import placing
from recon_dagster.ledgers.rules.accounts import Account, sort_into_accounts
from recon_dagster.ledgers.rules.carrying import span_of
from recon_dagster.ledgers.rules.counting import Counted
from recon_dagster.ledgers.rules.reconcile import Books, settle_signs
from recon_dagster.ledgers.settings.definition import CashDefinition, Definition, KeyedDefinition
from recon_dagster.ledgers.tables.queries import accounts_where, entry_of, script, sent_of
from recon_dagster.warehouse.tables import Connection, Row, select
from recon_dagster.workspace.pending import add_partitions

OPENING = "opening"  # the folder within a side's for the items that were open at the start


def read(workspace: Workspace, incoming: Incoming) -> Parsed:
    name, side, within = [*incoming.folder.lower().split("/", 3)[1:], "", "", ""][:3]
    definition = stored_definition(workspace.reference, name) or CashDefinition()
    is_keyed = isinstance(definition, KeyedDefinition)
    if side not in tuple(Side) or within not in ("", OPENING * (not is_keyed)):
        folders = " or ".join(f"inbox/{NAME}/{name or 'NAME'}/{own}/" for own in Side)
        raise incoming.file.error("it is in no side's folder", cure=f"Drop it in {folders}.")
    origin = Origin(Side(side), name, answers=incoming.answers)
    if isinstance(definition, KeyedDefinition):
        return _read_keyed(workspace, incoming, origin, definition)
    profile = definition.profile(origin.side)
    try:
        reading = read_cash(incoming.file, profile, origin)
    except InputError:
        if not within or not profile.columns:
            raise
        # A list of open items is often typed by hand, without the export's columns.
        reading = read_cash(incoming.file, profile.model_copy(update={"columns": {}}), origin)
    # An export of a day without entries names no account, and says nothing about any.
    sent = [
        (number, own)
        for number, own in enumerate(statements_sent([reading]), 1)
        if own.items or own.statement.opening or own.statement.closing
    ]
    statements = [_statement_row(own, number, is_opening=bool(within)) for number, own in sent]
    entries = [_entry_row(item, number) for number, own in sent for item in own.items]
    rows = {tables.STATEMENTS: statements, tables.ENTRIES: entries}
    return Parsed({}, rows, adds_up=True, questions=reading.questions)


def _read_keyed(
    workspace: Workspace, incoming: Incoming, origin: Origin, definition: KeyedDefinition
) -> Parsed:
    """Its rows stay in the archive. It is loaded here only to refuse one that cannot be read."""
    with workspace.scratch_database() as db:
        try:
            load_tables(db, [(incoming.file, origin)], definition)
        except InputError:
            raise
        except ReconError as error:
            raise incoming.file.error(str(error).rstrip(".")) from error
    day = stated_date(layout_of(incoming.file, origin, definition))
    statement = Statement(KEYED, 1, "", "", [], ends_on=day)
    row = _statement_row(Sent(Reading(incoming.file.name, origin, []), statement, []), 1, is_opening=False)
    row |= {"sender": f"{origin.side} {KEYED}", "digest": incoming.sha256}
    # Positions that did not move give the same bytes on the next day, and are news all the same.
    return Parsed({}, {tables.STATEMENTS: [row]}, period=str(day or incoming.modified_at))


def _statement_row(sent: Sent, number: int, *, is_opening: bool) -> Row:
    statement, origin = sent.statement, sent.file.origin
    first_day, last_day = span_of(statement)
    folder = f"{origin.side}/{OPENING}" if is_opening else origin.side
    ends = {"opening": statement.opening, "closing": statement.closing}
    return {
        **vars(statement),
        **{end: balance and balance.amount for end, balance in ends.items()},
        **{f"{end}_on": balance and balance.day for end, balance in ends.items()},
        "number": number,
        "reconciliation": origin.reconciliation,
        "side": origin.side.value,
        "is_opening": is_opening,
        "sender": f"{folder} {to_json([statement.account, statement.currency])}",
        "file_name": sent.file.name,
        "first_day": first_day,
        "last_day": last_day,
        "entry_sum": statement.entry_sum,
        # The delivery raises them with their rows and cash, so here they only hold the account.
        "questions": [replace(own, rows=(), row_count=0, cash={}) for own in sent.file.questions],
        "digest": hashlib.sha256(repr((sent.file.name, statement)).encode()).hexdigest(),
    }


def _entry_row(item: Item, number: int) -> Row:
    entry = item.entry
    same = ("row", "booked_on", "value_on", "amount", "counterparty", "text", "bank_id", "batch", "details")
    own = {
        "number": number,
        "position": item.position,
        "refs": entry.references,
        "iban": entry.iban,
        "status": entry.status.value,
    }
    return {name: getattr(entry, name) for name in same} | own


def place_accounts(step: Step) -> None:
    """Pairs the two sides' accounts, and marks those as pending whose files or definition have changed."""
    db = step.db
    answers, known = Answers.load(db, NAME), accounts_where(db)
    senders = grouped(select(db, script("senders")), lambda row: row["reconciliation"])
    before = grouped(known, lambda account: account.reconciliation)
    after: dict[str, StoredAccount] = {}
    for name, rows in senders.items():
        definition = stored_definition(step.workspace.reference, name)
        found = list(_accounts(db, name, definition, rows, answers, before[name]))
        taken = {*after, *(account.partition_key for account in known)}
        after |= {account.partition_key: account for account in placing.with_keys(found, before[name], taken)}
    emptied = [old for old in known if old.partition_key not in after]
    # What people did outlives its files, and holds again if they come back.
    worked_on = {
        row["partition_key"]
        for table in tables.BY_PEOPLE
        for row in table.rows(db, partition_key=[old.partition_key for old in emptied])
    }
    after |= {
        o.partition_key: replace(o, senders=[], questions=[], basis="")
        for o in emptied
        if o.partition_key in worked_on
    }
    if gone := [old.partition_key for old in emptied if old.partition_key not in worked_on]:
        _remove(step, gone)
    stored = set(map(to_json, known))
    if changed := [account for account in after.values() if to_json(account) not in stored]:
        tables.ACCOUNTS.upsert(db, changed)
        labels = {account.partition_key: account.label for account in changed}
        add_partitions(db, NAME, labels)
        db.execute(
            "UPDATE partitions SET label = named FROM (SELECT unnest($2) AS key, unnest($3) AS named) "
            "WHERE workflow = $1 AND partition_key = key AND label != named",
            [NAME, list(labels), list(labels.values())],
        )
    db.execute(script("name_partitions"))


def _accounts(
    db: Connection,
    name: str,
    definition: Definition | None,
    rows: Sequence[Row],
    answers: Answers,
    known: Sequence[StoredAccount],
) -> Iterator[StoredAccount]:
    """`rows` has the first statement of each sender."""
    said = digest(definition and definition.model_dump(mode="json"), answers_digest(answers, name))
    if isinstance(definition, KeyedDefinition):
        basis = digest(said, [row["digests"] for row in rows])
        senders = sorted(row["sender"] for row in rows)
        yield StoredAccount("", name, definition.title, senders, basis, is_keyed=True)
        return
    defined = definition or CashDefinition()
    firsts = [(sent_of(row, [Item(0, 0, 0, Entry(0, row["cash"], date.min))], answers), row) for row in rows]
    usual = [sent for sent, row in firsts if not row["is_opening"]]
    row_of = {placing.with_account(s, usual) if row["is_opening"] else s: row for s, row in firsts}
    found = sort_into_accounts(list(row_of), defined)
    by_account = [(own, [row_of[sent] for sent in (*own.ours, *own.theirs)]) for own in found.accounts]
    bases = [digest(said, sorted((row["sender"], row["digests"]) for row in own)) for _, own in by_account]
    if sorted(bases) == sorted(account.basis for account in known if account.senders):
        yield from (account for account in known if account.senders)
        return
    mirrored, doubts = _signs(db, name, defined, [row for _, own in by_account for row in own], answers)
    notes = [f"There is no reference/{NAME}/{name}.toml, so the default rules apply."] * (definition is None)
    notes += [*["The two sides' signs are mirrored, so ours were turned round."] * mirrored, *found.notes]
    if left_out := [quoted(sent.statement.account) for sent in found.left_out]:
        notes.append(f"Left out of this reconciliation: {listed(left_out)}.")
    for at, ((account, own), basis) in enumerate(zip(by_account, bases, strict=True)):
        # A question's cash is summed over the places that raise it.
        shared = [
            q if at == 0 else replace(q, rows=(), row_count=0, cash={}) for q in (*found.questions, *doubts)
        ]
        asked = [restored(question) for row in own for file in row["asked"] for question in file]
        questions = [question for question in (*asked, *shared) if not question.is_answered(answers)]
        senders = sorted(row["sender"] for row in own)
        yield StoredAccount(
            "",
            name,
            defined.title,
            senders,
            basis,
            account.name,
            account.currency,
            mirrored,
            notes,
            questions,
        )


def answers_digest(answers: Answers, name: str) -> str:
    """Of those that bear on how a reconciliation's files are read and counted."""
    own = [answer for answer in answers if answer.source in (f"{name}/{side}" for side in Side)]
    return digest(sorted((a.source, a.kind, a.thing, a.answer, a.parts) for a in own))


def _signs(
    db: Connection, name: str, definition: CashDefinition, senders: Sequence[Row], answers: Answers
) -> tuple[bool, list[Question]]:
    """From a sample of the first weeks, so that later files neither cost more nor change the verdict."""
    values = {"reconciliation": name, "senders": [row["sender"] for row in senders]}
    rows = select(db, script("sign_sample"), values) if definition.signs == "auto" and senders else []
    ours, theirs = (
        [Item(0, row["delivery_id"], row["position"], entry_of(row)) for row in rows if row["side"] == side]
        for side in Side
    )
    firsts = ([sent_of(row, [], answers) for row in senders if row["side"] == side] for side in Side)
    books = Books(
        Account("", "", *firsts), *(Counted(own, [], [], None, None, [], []) for own in (ours, theirs))
    )
    return settle_signs([books], definition, Origin(Side.OURS, name, answers=answers))


def _remove(step: Step, keys: Sequence[str]) -> None:
    """These accounts' files were withdrawn, or have turned out to be another account's."""
    for key in keys:
        file_findings(step, NAME, key, [])
        (step.workspace.reports / NAME / f"{key}.md").unlink(missing_ok=True)
    ask(step, NAME, dict.fromkeys(keys, ()))
    for table in (tables.ACCOUNTS, tables.ITEMS, *tables.RESULTS):
        table.delete(step.db, "partition_key", keys)
    query = "DELETE FROM partitions WHERE workflow = ? AND partition_key IN (SELECT unnest(?::VARCHAR[]))"
    step.db.execute(query, [NAME, list(keys)])
