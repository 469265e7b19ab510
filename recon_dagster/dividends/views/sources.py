"""Dividend files on the mapping page, and the cross-references."""

from collections.abc import Iterator, Sequence

from recon_dagster.core.text import capitalised, counted
from recon_dagster.dividends.models import NAME, DeliveredFile, Mode
from recon_dagster.dividends.readers import cross_references, mt566
from recon_dagster.dividends.readers.delivery import origin_in_inbox, read_delivery
from recon_dagster.dividends.readers.faults import IMBALANCE
from recon_dagster.dividends.readers.fields import FIELDS, MEANINGS
from recon_dagster.dividends.readers.meanings import masked
from recon_dagster.dividends.readers.profiles import profile_for
from recon_dagster.dividends.readers.proposal import infer_columns
from recon_dagster.dividends.readers.validation import warnings_of
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.sources.contract import (
    ROWS_SHOWN,
    Mapper,
    Placement,
    Preview,
    Proof,
    ReferenceFile,
    RowState,
    Setting,
    Sources,
    Stated,
    Tally,
    counted_rows,
    first_rows,
)
from recon_dagster.formats.tables.lines import top_grids
from recon_dagster.formats.tables.profiles import as_written
from recon_dagster.warehouse.tables import Row, select
from recon_dagster.workspace.home import Home

_MODES = {
    Mode.RESTATE.value: "Replace the legs that they hold",
    Mode.INCREMENTAL.value: "Add to the earlier ones",
    Mode.SNAPSHOT.value: "Replace all within their dates",
}
_TALLIES = """
    SELECT stated_type, type, stated_status, status, coalesce(currency, '') AS currency, fault,
           CASE WHEN type = 'ignore' THEN 'set_aside'
                WHEN doubt IS NOT NULL OR coalesce(stated_key, stand_in_key) IS NULL THEN 'unknown'
                WHEN status IN ('unpaid', 'cancelled') THEN 'set_aside'
                ELSE 'counted' END AS state,
           count(*) AS rows, coalesce(sum(net), 0) AS cash, coalesce(sum(abs(net)), 0) AS size
    FROM file GROUP BY ALL ORDER BY ALL
"""
_FIRST_ROWS = f"""
    SELECT "row", stated_key AS event, stated_account AS account, stated_isin AS isin, security, type, status,
           ex_date, payment_date, currency, gross, tax, net
    FROM file WHERE type IS DISTINCT FROM 'ignore' ORDER BY "row" LIMIT {ROWS_SHOWN}
"""


def _place(workspace: Home, incoming: Incoming) -> Placement | None:
    if mt566.as_table(incoming.file):
        return None
    origin = origin_in_inbox(workspace, incoming)
    name, profile, _ = profile_for(top_grids(incoming.file), origin.profiles, origin.profile_name)
    return Placement(
        name and f"{NAME}/{name}.toml",
        profile,
        FIELDS,
        MEANINGS,
        constants=("currency", "account"),
        settings=[Setting(("mode",), "Later files", _MODES)],
        scope={"side": origin.side.value, "subfolder": origin.folder("").partition("/")[2]},
    )


def _preview(workspace: Home, incoming: Incoming) -> Preview:
    with workspace.scratch_database() as db:
        file = read_delivery(db, "file", incoming.file, origin_in_inbox(workspace, incoming))
        groups, rows = select(db, _TALLIES), select(db, _FIRST_ROWS)
    tallies = [
        Tally(RowState(g["state"]), g["currency"], g["cash"], g["size"], list(_stated(g, file)), g["rows"])
        for g in groups
    ]
    return Preview(
        tallies,
        file.questions,
        list(_proofs(file, groups)),
        first_rows(rows, list(rows[0])) if rows else None,
        {heading: entry["target"] for entry in file.mapped_columns for heading in entry["source_columns"]},
    )


def _stated(group: Row, file: DeliveredFile) -> Iterator[Stated]:
    """The status of a row that is set aside is not read."""
    for field in ("type",) if group["type"] == "ignore" else ("type", "status"):
        if field in file.fields:
            yield Stated(field, masked(as_written(group[f"stated_{field}"] or "")), group[field])


def _proofs(file: DeliveredFile, groups: Sequence[Row]) -> Iterator[Proof]:
    warnings = warnings_of(file)
    faults = {own["fault"]: 0 for own in groups if own["fault"]}
    for fault in faults:
        rows = counted(sum(own["rows"] for own in groups if own["fault"] == fault), "row")
        warnings.append(f"{fault} on {rows}")
    yield from (Proof(f"{capitalised(warning)}.", holds=False) for warning in warnings)
    if any(warning.startswith(IMBALANCE) for warning in warnings):
        return
    columns = {entry["target"]: set(entry["source_columns"]) for entry in file.mapped_columns}
    gross, tax, net = (columns.get(name, set()) for name in ("gross", "tax", "net"))
    if not (gross and tax and net) or gross & tax or gross & net or tax & net:
        yield Proof("Gross − tax = net cannot be tested without a column for each.", holds=None)
    elif any(own["state"] == RowState.COUNTED for own in groups):
        yield Proof("Gross − tax = net on every dividend that counts.", holds=True)


def _aliases(workspace: Home, *, of_accounts: bool) -> Preview:
    return counted_rows(
        sum(own.is_account == of_accounts for own in cross_references.read_aliases(workspace))
    )


SOURCES = Sources(
    Mapper(_place, _preview, lambda incoming: infer_columns(incoming.file)),
    reference=(
        ReferenceFile(
            "accounts",
            "Accounts",
            "The portfolio in the books that each custody account stands for.",
            cross_references.ACCOUNT_FIELDS,
            cross_references.ACCOUNTS,
            lambda workspace: _aliases(workspace, of_accounts=True),
        ),
        ReferenceFile(
            "securities",
            "Securities",
            "The ISIN behind each ticker, CUSIP, SEDOL or name that custody writes.",
            cross_references.SECURITY_FIELDS,
            cross_references.SECURITIES,
            lambda workspace: _aliases(workspace, of_accounts=False),
        ),
    ),
    query="SELECT delivery_id, source FROM validation_results",
)
