"""Gives each row's amounts the sign that its type calls for, and its currency's main unit."""

from collections.abc import Collection, Mapping

from recon_dagster.casebook.questions import Question
from recon_dagster.core.currencies import MINOR_UNITS
from recon_dagster.dividends.models import Side
from recon_dagster.warehouse.tables import DECIMAL, Connection, literal, scalar

UNSIGNED_CHARGES = "unsigned_charges"
# The others are dividends, and their reversals.
IS_ADJUSTMENT = "(type IN ('tax', 'fee', 'reclaim'))"
_AMOUNTS = ("gross", "tax", "local_tax", "fee", "net", "reclaimable_tax")
_IS_REVERSAL = f"(type = 'reversal' OR (status = 'reversal' AND NOT {IS_ADJUSTMENT}))"
_IS_CHARGE = "(type IN ('tax', 'fee') AND status != 'reversal' AND net > 0 AND direction IS NULL)"
# A dividend's row with no gross is its tax, and a negative one its reversal.
_INFERRED_TYPE = """
    CASE
        WHEN type NOT IN ('dividend', 'in_lieu', 'reversal') OR type IS NULL THEN type
        WHEN gross = 0 AND tax != 0 THEN if(net > 0, 'reclaim', 'tax')
        WHEN type = 'reversal' AND net > 0 AND gross IS NULL THEN 'tax'
        WHEN net < 0 THEN 'reversal'
        ELSE type
    END
"""


def with_signs(
    db: Connection, rows: str, side: Side, source: str, unsigned: bool | None
) -> tuple[str, Question | None]:
    """A positive amount leaves the account if its direction or its type says so.

    `rows` and the result are queries. `unsigned` is whether a positive tax is a charge, if that is known.
    """
    ((signs_reversals, shows_signs, has_charges, has_dividends),) = db.execute(
        f"SELECT bool_or({_IS_REVERSAL} AND net < 0), bool_or(net < 0), bool_or({_IS_CHARGE}), "
        f"bool_or(type = 'dividend') FROM ({rows})"
    ).fetchall()
    # The books may show either side of the entry, so only custody's direction is a sign.
    is_debit = "direction = 'debit'" if side == Side.CUSTODY else "NULL"
    leaves = f"""
        net > 0 AND CASE
            WHEN {_IS_REVERSAL} THEN coalesce({is_debit}, {not signs_reversals})
            WHEN {IS_ADJUSTMENT} THEN coalesce({is_debit}, {bool(unsigned)} AND {_IS_CHARGE})
        END
    """
    changes = {name: f"if(leaves, -{name}, {name})" for name in (*_AMOUNTS, "net_settlement")}
    changes["type"] = f"if({_IS_REVERSAL}, 'reversal', type)"
    question = None
    if unsigned is None and has_charges and has_dividends and not shows_signs:
        question = Question(
            source,
            UNSIGNED_CHARGES,
            "",
            "No amount in this file has a minus sign. Is a row of tax or fees charged, or paid back?",
            {"charged": "It is taken from the account.", "refunded": "It is paid into the account."},
            profile_line="unsigned_charges = true",
        )
        changes["doubt"] = f"coalesce(doubt, CASE WHEN {_IS_CHARGE} THEN {literal(question.identity)} END)"
    signed = _changed(f"SELECT *, {leaves} AS leaves FROM ({rows})", changes)
    return f"SELECT * EXCLUDE (leaves) FROM ({signed})", question


def with_inferred_types(db: Connection, rows: str) -> str:
    """A row of tax or fees holds no shares and no gross, whatever figures it repeats from its dividend."""
    if not scalar(db, f"SELECT bool_or({_INFERRED_TYPE} IS DISTINCT FROM 'dividend') FROM ({rows})"):
        return rows
    own = {"tax": "if(type = 'fee', 0, -net)", "fee": "if(type = 'fee', -net, 0)"}
    own |= dict.fromkeys(
        ("gross", "local_tax", "quantity", "loan_quantity", "nominal", "reclaimable_tax"), "0"
    )
    own |= dict.fromkeys(("dividend_rate", "tax_rate", "ex_date", "record_date"), "NULL")
    typed = _changed(rows, {"type": _INFERRED_TYPE})
    return _changed(typed, {name: f"if({IS_ADJUSTMENT}, {value}, {name})" for name, value in own.items()})


def in_main_units(rows: str, currencies: Collection[str]) -> str:
    """Pence as pounds."""
    if MINOR_UNITS.keys().isdisjoint(currencies):
        return rows
    changes = {}
    cases = " ".join(f"WHEN '{minor}' THEN '{main}'" for minor, main in MINOR_UNITS.items())
    for code, amounts in (
        ("currency", (*_AMOUNTS, "dividend_rate")),
        ("settlement_currency", ("net_settlement",)),
    ):
        changes[code] = f"CASE {code} {cases} ELSE {code} END"
        for name in amounts:
            changes[name] = (
                f"if({code} IN {tuple(MINOR_UNITS)}, ({name}::{DECIMAL} * 0.01)::{DECIMAL}, {name})"
            )
    return _changed(rows, changes)


def _changed(rows: str, columns: Mapping[str, str]) -> str:
    return (
        f"SELECT * REPLACE ({', '.join(f'{sql} AS {name}' for name, sql in columns.items())}) FROM ({rows})"
    )
