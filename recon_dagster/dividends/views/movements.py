"""The rows behind legs, in the order in which they came, and what became of each file's rows."""

from collections.abc import Sequence

from recon_dagster.core.money import in_currency
from recon_dagster.engine.cases.panels import Listing, Shown
from recon_dagster.warehouse.tables import Connection, Row, select

HEADINGS = ("Side", "Account", "Date", "Type", "Net", "Currency", "Reference", "Counts", "From")
_SHOWN = 200
_COLUMNS = """
side, event_key AS coac_event_key, account, coalesce(payment_date, ex_date) AS date,
coalesce(type, stated_type) AS type, gross, tax, net, currency, reference,
stated_status AS status, own.state, "row"
"""


def tallies(db: Connection, files: int) -> list[Row]:
    """For each file: its rows by what became of them, and the cash that was counted. Reads `settled_rows`."""
    tallied: list[Row] = [
        {"rows": {"counted": 0, "set_aside": 0, "unknown": 0}, "net": {}} for _ in range(files)
    ]
    for number, kind, currency, count, net in db.execute(
        """
        SELECT delivery_id,
               CASE WHEN state NOT IN ('counted', 'unplaced', 'unknown') THEN 'set_aside'
                    WHEN state = 'unknown' OR net IS NULL OR currency IS NULL THEN 'unknown'
                    ELSE 'counted' END AS kind,
               currency, count(*), sum(net)
        FROM settled_rows GROUP BY ALL ORDER BY ALL
        """
    ).fetchall():
        tallied[number]["rows"][kind] += count
        tallied[number]["net"] |= {currency: net} if kind == "counted" else {}
    return tallied


def of_legs_with_a_history(db: Connection) -> list[Row]:
    """Custody's movements, except on legs that are one payment. Needs `unequal_pairs` to have run."""
    query = f"""
        WITH with_history AS (
            SELECT hash(event_key, upper(account)) AS leg_hash FROM settled_rows
            WHERE side = 'custody' AND state NOT IN ('counted', 'sent_again')
            UNION
            SELECT hash(event_key, upper(account)) FROM suspect_rows
            WHERE side = 'custody' GROUP BY ALL HAVING count(*) > 1
        )
        SELECT {_COLUMNS}, delivery_id AS file
        FROM settled_rows AS own SEMI JOIN with_history ON hash(event_key, upper(account)) = leg_hash
        WHERE side = 'custody' AND event_key IS NOT NULL AND state != 'sent_again'
        ORDER BY event_key, upper(account), position, date, "row"
    """
    return select(db, query)


def of_stored_events(db: Connection, event_keys: Sequence[str], accounts: Sequence[str] = ()) -> list[Row]:
    """Each event's first movements on both sides, with the number of all as `among`.

    Copies in files that were sent again are left out, and so are accounts other than any that are named.
    """
    query = f"""
        WITH listed AS (
            SELECT delivery_id, "row", event_key, count(*) OVER (PARTITION BY event_key) AS among,
                   row_number() OVER (
                       PARTITION BY event_key
                       ORDER BY upper(account), side, position, coalesce(payment_date, ex_date), "row"
                   ) AS place
            FROM dividend_rows AS own
            JOIN validation_results USING (delivery_id) JOIN deliveries USING (delivery_id)
            WHERE event_key IN (SELECT unnest($1::VARCHAR[])) AND own.state != 'sent_again'
              AND (len($2::VARCHAR[]) = 0 OR account IS NULL OR list_contains($2::VARCHAR[], upper(account)))
            QUALIFY place <= {_SHOWN}
        )
        SELECT {_COLUMNS}, file_name AS file, among
        FROM dividend_rows AS own JOIN listed USING (delivery_id, "row", event_key)
        JOIN validation_results USING (delivery_id) JOIN deliveries USING (delivery_id)
        ORDER BY event_key, place
    """
    return select(db, query, [list(event_keys), [account.upper() for account in accounts]])


def listing(movements: Sequence[Row]) -> Listing:
    """Of one stored event."""
    among = movements[0]["among"] if movements else 0
    title = "Movements" + f", the first {_SHOWN} of {among:,}" * (among > _SHOWN)
    uncounted = frozenset(at for at, movement in enumerate(movements) if movement["state"] != "counted")
    return Listing(title, HEADINGS, [cells(movement) for movement in movements], uncounted)


def cells(movement: Row) -> list[Shown]:
    why = movement["status"] if movement["state"] == "unpaid" else movement["state"].replace("_", " ")
    return [
        *(movement[name] for name in ("side", "account", "date")),
        (movement["type"] or "").replace("_", " "),
        None if movement["net"] is None else in_currency(movement["net"], movement["currency"]),
        *(movement[name] for name in ("currency", "reference")),
        "yes" if movement["state"] == "counted" else f"no: {why}",
        f"{movement['file']}, row {movement['row']}",
    ]
