"""Reads a books or custody file into a view of movements, and says how far it can be trusted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.dividends.models import DeliveredFile, Side
from recon_dagster.dividends.readers import leftovers, mt566
from recon_dagster.dividends.readers.faults import row_faults, usable_fields
from recon_dagster.dividends.readers.fields import KINDS, MEANINGS
from recon_dagster.dividends.readers.layout import Layout, lay_out
from recon_dagster.dividends.readers.mapping import Plan, make_plan
from recon_dagster.dividends.readers.meanings import read_meanings
from recon_dagster.dividends.readers.profiles import DividendProfile, own_profiles, profile_for
from recon_dagster.dividends.readers.signs import (
    UNSIGNED_CHARGES,
    in_main_units,
    with_inferred_types,
    with_signs,
)
from recon_dagster.dividends.readers.validation import count_rows, describe_plan
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.tables import FIGURES
from recon_dagster.engine.cases.table_questions import value_kind
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.formats.files import MEGABYTE, InputFile
from recon_dagster.formats.tables.bulk import load_table
from recon_dagster.formats.tables.columns import section_of, styled, with_labels
from recon_dagster.formats.tables.grids import read_grids
from recon_dagster.formats.tables.lines import top_grids
from recon_dagster.formats.tables.profiles import profile_named
from recon_dagster.formats.tables.scans import NARROW
from recon_dagster.formats.tables.titles import workbook_marks
from recon_dagster.warehouse.tables import Connection
from recon_dagster.workspace.home import Home

_WORTH_COPYING = 8 * MEGABYTE
_SQL_TYPES = {"text": "VARCHAR", "date": "DATE", "number": NARROW}
UNSTATED_CURRENCY = "unstated_currency"
# The kinds of question whose answers change how a file is read.
READS_WITH = (*map(value_kind, MEANINGS), UNSIGNED_CHARGES, UNSTATED_CURRENCY)
_COMMON_CURRENCIES = "EUR USD GBP CHF SEK NOK DKK PLN CZK HUF CAD AUD JPY"


@dataclass(frozen=True)
class Origin:
    """Who sends a file, and what may be used to read it."""

    side: Side
    folder: Callable[[str], str]  # given the file's layout, its inbox folder, such as `custody/northbank`
    sha256: Callable[[], str]
    settings: DividendSettings
    profiles: Mapping[str, DividendProfile]
    profile_name: str | None  # of the one that claims the file by its name or folder
    answers: Answers


def origin_in_inbox(workspace: Home, incoming: Incoming) -> Origin:
    _, side, subfolder = [*incoming.folder.split("/"), ""][:3]
    profiles = own_profiles(workspace.reference, Side(side), subfolder)
    return Origin(
        side=Side(side),
        folder=lambda _: f"{side}/{subfolder}".rstrip("/"),
        sha256=lambda: incoming.sha256,
        settings=workspace.settings(DividendSettings),
        profiles=profiles,
        profile_name=profile_named(profiles, incoming.file.name, subfolder),
        answers=incoming.answers,
    )


def read_delivery(db: Connection, name: str, file: InputFile, origin: Origin) -> DeliveredFile:
    """Creates the relation `name` with every row of the file, including those that are set aside."""
    messages = mt566.as_table(file)
    grids = [messages] if messages else top_grids(file)
    profile_name, profile, usual_side = profile_for(grids, origin.profiles, origin.profile_name)
    file, profile = styled(file, profile), with_labels(file, grids, profile)
    if profile.section:
        grids = list(section_of(file, read_grids(file), profile.section))
    grid, layout = lay_out(file, grids, profile)
    is_critical = layout.faults and layout.formulas
    if not is_critical and {"net", "gross", "coac_event_key"}.isdisjoint(layout.formulas):
        problem = next(iter(layout.faults), "no column is known as an amount or an event")
        raise file.error(
            problem,
            cure="Map it on the desk, or with `recon dividends propose-profile`.",
        )
    header, is_top = layout.columns.header.row, bool(grid.separator) and not profile.section
    loaded = load_table(db, f"{name}_cells", file, grid, header, layout.wanted, is_top=is_top)
    usual_mode = origin.settings.books_mode if origin.side == Side.BOOKS else origin.settings.custody_mode
    fingerprint = "mt566" if messages else layout.fingerprint
    result = DeliveredFile(
        name=file.name,
        sha256=origin.sha256,
        side=origin.side,
        source=f"{origin.folder(fingerprint)} ({fingerprint})",
        profile=profile_name,
        mode=profile.mode or usual_mode,
        headings=layout.headings,
        faults=layout.faults,
        event_fields=layout.event_fields,
        is_other_sides_layout=usual_side not in (None, origin.side),
        total_rows=len(loaded.totals),
    )
    meanings = read_meanings(db, file, loaded, layout, origin.side, result.source, origin.answers)
    usable = usable_fields(db, file, loaded, meanings.kept, layout, result)
    asked = [*meanings.questions, _ask_currency(layout, result.source, origin.answers)]
    plan = make_plan(db, meanings, loaded.unreadable, layout, usable)
    rows = _mapped_rows(meanings.view, plan, *row_faults(db, loaded, meanings, layout, plan, usable, result))
    if meanings.has_movements:
        answer = origin.answers.to(result.source, UNSIGNED_CHARGES, "")
        stated = profile.unsigned_charges
        unsigned = answer == "charged" if answer and stated is None else stated
        rows, unsure = with_signs(db, rows, origin.side, result.source, unsigned)
        asked.append(unsure)
    rows = in_main_units(with_inferred_types(db, rows), plan.currencies)
    # A view is planned anew in each statement, and a table takes memory. For a short file a table is cheaper.
    relation = "TABLE" if file.path.stat().st_size < _WORTH_COPYING else "VIEW"
    db.execute(f"CREATE {relation} {name} AS SELECT * EXCLUDE (direction) FROM ({rows})")
    count_rows(db, name, result)
    used = describe_plan(layout, plan, result)
    asked.append(leftovers.unused_columns(db, meanings.kept, layout, plan, used, result.source))
    marks = workbook_marks(file) if grid.sheet else []
    marks += [f"sheet {grid.sheet}"] * any(map(profile.is_no_plain_payment, grid.sheet.split()))
    other_sheets = [] if file.settings.sheet else [other for other in grids if other.sheet != grid.sheet]
    asked.append(leftovers.unread_lines(loaded, layout, other_sheets, marks, result.source))
    asked += leftovers.wrong_counts(loaded, result)
    asked += leftovers.wrong_totals(db, loaded, layout, result)
    result.questions = [question for question in asked if question]
    return result


def _mapped_rows(cells: str, plan: Plan, fault: str, is_critical: str) -> str:
    """A query for the rows in the books' terms, with their figures as the file signs them."""
    names = {"stated_key": "coac_event_key", "stated_account": "account", "stated_isin": "isin"}
    names |= {name: name for name in ("security", "reference", *FIGURES)}
    columns = {column: plan.sql(name) for column, name in names.items()} | {"net": plan.cash}
    # A null has no type of its own, and neither has the 0 that stands for no fee.
    columns |= {
        c: f"{columns[c]}::{_SQL_TYPES[KINDS[names[c]]]}" for c in names if columns[c] in ("NULL", "0")
    }
    columns |= {
        "stand_in_key": plan.stand_in_key,
        "is_resend": f"(stated_status = '{mt566.SENT_AGAIN}') IS TRUE",
        "fault": fault,
        "is_critical": is_critical,
    }
    computed = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
    return (
        f'SELECT "row", type, status, direction, stated_type, stated_status, doubt, {computed} FROM {cells}'
    )


def _ask_currency(layout: Layout, source: str, answers: Answers) -> Question | None:
    """Where the file has no currency column. An answer stands in for one."""
    if "currency" in {*layout.formulas, *layout.columns.constants, *layout.columns.absent}:
        return None
    if answer := answers.to(source, UNSTATED_CURRENCY, ""):
        layout.columns.constants["currency"] = answer
        return None
    return Question(
        source,
        UNSTATED_CURRENCY,
        "",
        "No column gives a currency. Which one are all of this source's amounts in?",
        {code: code for code in _COMMON_CURRENCIES.split()},
        profile_line="[columns]\ncurrency = \"'EUR'\"",
    )
