"""The mapping plan: each of the books' terms as SQL over a file's columns, tested by arithmetic."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from recon_dagster.core.currencies import SIGNS, WHOLE_UNIT
from recon_dagster.dividends.readers.fields import KINDS
from recon_dagster.dividends.readers.layout import Layout
from recon_dagster.dividends.readers.meanings import Meanings
from recon_dagster.dividends.readers.signs import IS_ADJUSTMENT
from recon_dagster.formats.tables import formulas
from recon_dagster.formats.tables.formulas import Name
from recon_dagster.warehouse.tables import DECIMAL, Connection, literal, scalar

# A blank among these means nothing was charged or lent. Any other blank means that the file does not say.
_ZERO_IF_BLANK = ("tax", "local_tax", "fee", "loan_quantity", "reclaimable_tax")
_DEDUCTIONS = ("tax", "local_tax", "fee")


@dataclass(frozen=True)
class Term:
    sql: str
    rule: str
    headings: tuple[str, ...]

    @property
    def is_direct(self) -> bool:
        return len(self.headings) == 1 and self.rule == _written(self.headings[0])


@dataclass
class Plan:
    terms: dict[str, Term] = field(default_factory=dict)
    # SQL that is true of a row whose gross less its deductions is not its net. None if it cannot be tested.
    imbalance: str | None = None
    stand_in_key: str = "NULL::VARCHAR"  # SQL for what names a row's event until it is found in the books
    currencies: set[str] = field(default_factory=set)
    conversions: list[tuple[str, str]] = field(default_factory=list)  # quotation and settlement currency

    def sql(self, name: str) -> str:
        return self.terms[name].sql if name in self.terms else "NULL"

    @property
    def cash(self) -> str:
        """Net, except that a row of tax may fill only the tax column."""
        if not {"type", "tax"} <= set(self.terms):
            return self.sql("net")
        return (
            f"coalesce({self.sql('net')}, CASE WHEN {IS_ADJUSTMENT} THEN nullif(-({self.sql('tax')}), 0) END)"
        )


def make_plan(
    db: Connection, meanings: Meanings, unreadable: Collection[str], layout: Layout, usable: list[str]
) -> Plan:
    """By the rows that are not set aside. `unreadable` names the columns with such cells."""
    rows, words = meanings.kept, meanings.words
    terms = {name: _term(unreadable, layout, name) for name in usable}
    constants = layout.columns.constants.items()
    terms |= {
        name: Term(literal(value), f"'{value}'", ()) for name, value in constants if KINDS[name] == "text"
    }
    plan = Plan(terms, currencies=_split_currencies(db, words, terms))
    isin, key = plan.sql("isin"), plan.sql("coac_event_key")
    tests = f"bool_or({isin} != upper({isin})), bool_or({key} IS NULL)"
    ((has_small_letters, lacks_keys),) = db.execute(f"SELECT {tests} FROM {words}").fetchall()
    if has_small_letters:
        terms["isin"] = replace(terms["isin"], sql=f"upper({plan.sql('isin')})")
    if lacks_keys:
        plan.stand_in_key = _stand_in_key(plan, layout.event_fields)
    if {"currency", "settlement_currency", "net_settlement"} <= set(terms):
        pair = plan.sql("currency"), plan.sql("settlement_currency")
        plan.conversions = db.execute(
            f"SELECT DISTINCT {', '.join(pair)} FROM {words} WHERE {' != '.join(pair)}"
        ).fetchall()
    _settle_quantity(terms)
    unusable = set(layout.formulas) - set(usable)
    garbled = {name for name in unusable if any(cell in unreadable for cell in layout.cells(name))}
    # A row of tax or fees may repeat figures of its dividend, so its own need not add up.
    dividends = f"(FROM {rows} WHERE NOT {IS_ADJUSTMENT})"
    _settle_amounts(db, dividends, plan, garbled, _spare_terms(db, dividends, unreadable, layout))
    if "settlement_currency" not in terms:
        terms.pop("net_settlement", None)  # an amount in an unknown currency cannot be compared
    return plan


def currency_codes(text: str) -> list[str]:
    """`KRW USD` is the quotation currency, then the settlement currency. Empty if it is neither."""
    codes = [SIGNS.get(word, word).upper() for word in re.split(r"[\s/,;|>-]+", text.strip())]
    return codes if len(codes) <= 2 and all(re.fullmatch(r"[A-Z]{3}", code) for code in codes) else []


def _stand_in_key(plan: Plan, event_fields: list[str]) -> str:
    if event_fields:
        return "(" + " || ' ' || ".join(f"upper({plan.sql(name)}::VARCHAR)" for name in event_fields) + ")"
    if not {"isin", "security"} & set(plan.terms):
        return plan.stand_in_key
    unnamed = "NULL" if "coac_event_key" in plan.terms else "'No security'"
    security = f"coalesce({plan.sql('isin')}, upper({plan.sql('security')}), {unnamed})"
    day = f"coalesce({plan.sql('payment_date')}, {plan.sql('ex_date')})::VARCHAR"
    return f"rtrim({security} || ' ' || coalesce({day}, ''))"


def _term(unreadable: Collection[str], layout: Layout, name: str) -> Term:
    formula, cells = layout.formulas[name], layout.cells(name)

    def column(heading: str) -> str:
        cell = layout.cell(name, layout.columns.position(heading))
        if name not in _ZERO_IF_BLANK and len(cells) == 1:
            return cell
        # A plain 0 would widen the column past 18 digits, where DuckDB is much slower.
        filled = f"coalesce({cell}, 0.0)"
        return f"if(list_contains(unreadable, '{cell}'), NULL, {filled})" if cell in unreadable else filled

    headings = tuple(map(layout.columns.name_of, cells.values()))
    rule = (
        _written(headings[0])
        if isinstance(formula, Name)
        else layout.profile.columns.get(name, "Credit - Debit")
    )
    return Term(formulas.to_sql(formula, column), rule, headings)


def _spare_terms(db: Connection, rows: str, unreadable: Collection[str], layout: Layout) -> dict[str, Term]:
    """Further taxes and fees that charge something, named such as `fee 7`."""
    return {
        f"{name} {at}": Term(
            f"coalesce(number_{at}, 0)", _written(layout.headings[at]), (layout.headings[at],)
        )
        for at, name in layout.spare_deductions.items()
        if f"number_{at}" not in unreadable and scalar(db, f"SELECT bool_or(number_{at} != 0) FROM {rows}")
    }


def _written(heading: str) -> str:
    return heading if heading.isidentifier() else f"[{heading}]"


def _split_currencies(db: Connection, view: str, terms: dict[str, Term]) -> set[str]:
    """Returns the codes that the file uses."""
    used = set()
    for name, term in [(name, terms[name]) for name in ("settlement_currency", "currency") if name in terms]:
        spellings = (
            scalar(db, f"SELECT list(DISTINCT {term.sql}) FROM {view} WHERE {term.sql} IS NOT NULL") or []
        )
        codes = {text: currency_codes(text) for text in sorted(spellings)}
        is_pair = any(len(pair) == 2 for pair in codes.values())
        if name == "currency" and is_pair and "settlement_currency" not in terms:
            terms["settlement_currency"] = _code(term, codes, -1, is_pair)
        terms[name] = _code(term, codes, 0 if name == "currency" else -1, is_pair)
        used |= {code for pair in codes.values() for code in pair}
    return used


def _code(term: Term, codes: Mapping[str, list[str]], index: int, is_pair: bool) -> Term:
    odd = {text: pair for text, pair in codes.items() if pair != [text]}
    cases = " ".join(
        f"WHEN {literal(text)} THEN {literal(pair[index]) if pair else 'NULL'}" for text, pair in odd.items()
    )
    sql = f"CASE {term.sql} {cases} ELSE {term.sql} END" if odd else term.sql
    return Term(
        sql, f"{'last' if index else 'first'} code of {term.rule}" if is_pair else term.rule, term.headings
    )


def _settle_quantity(terms: dict[str, Term]) -> None:
    """A fund is entitled to the dividend on shares that it has lent out."""
    holding = terms.pop("holding_quantity", None)
    if holding and "quantity" not in terms:
        lent = [(1, terms["loan_quantity"])] if "loan_quantity" in terms else []
        terms["quantity"] = _sum([(1, holding), *lent])
    if "nominal" in terms:
        terms.setdefault("quantity", terms["nominal"])


def _settle_amounts(
    db: Connection, view: str, plan: Plan, garbled: set[str], spare: Mapping[str, Term]
) -> None:
    terms = plan.terms
    deductions = {name: terms[name] for name in _DEDUCTIONS if name in terms}
    gross, net = terms.get("gross"), terms.get("net")
    if garbled & set(_DEDUCTIONS):
        # Without all of the deductions nothing can be derived or tested, and a part is not the tax.
        for name in _DEDUCTIONS:
            terms.pop(name, None)
        return
    if "tax" not in deductions:
        if gross and net:
            # All that is known is what was deducted in all, so no fee is stated beside it.
            terms["tax"] = _sum([(1, gross), (-1, net), *([(-1, terms["fee"])] if "fee" in terms else [])])
        return
    if gross and net:
        deductions |= spare
        signs, plan.imbalance = _best_signs(db, view, plan, deductions)
    else:
        signs = {name: _charging_sign(db, view, term, gross or net) for name, term in deductions.items()}
    charged = [(signs[name], term) for name, term in deductions.items() if signs[name]]
    fees = [(sign, deductions[name]) for name, sign in signs.items() if sign and name.startswith("fee")]
    terms["tax"] = _sum([charge for charge in charged if charge not in fees])
    if "local_tax" in terms:
        terms["local_tax"] = _sum([(signs["local_tax"] or signs["tax"], terms["local_tax"])])
    # A fee that the arithmetic leaves out was billed apart from the dividend.
    terms["fee"] = _sum(fees) if fees else Term("0", "0", ())
    if spare:
        return  # without both gross and net, nothing shows whether these were deducted too
    if gross and not net and "net" not in garbled:
        terms["net"] = _sum([(1, gross), *((-sign, term) for sign, term in charged)])
    if net and not gross and "gross" not in garbled:
        terms["gross"] = _sum([(1, net), *charged])


def _best_signs(
    db: Connection, view: str, plan: Plan, deductions: Mapping[str, Term]
) -> tuple[dict[str, int], str]:
    """A file may write deductions as negatives, or show a local tax that its tax column already holds."""
    usual = {"tax": (1, -1), "local_tax": (1, -1, 0), "fee": (1, -1, 0)}
    choices = [usual.get(name, (0, 1, -1)) for name in deductions]
    tried = []
    for combination in product(*choices):
        signs = dict(zip(deductions, combination, strict=True))
        charged = [(-sign, deductions[name]) for name, sign in signs.items() if sign]
        gap = f"abs({_sum([(1, plan.terms['gross']), *charged, (-1, plan.terms['net'])]).sql})"
        # Each figure is rounded on its own.
        has_cents = f"({plan.sql('currency')} NOT IN {WHOLE_UNIT}) IS NOT FALSE"
        imbalance = f"({gap} > 0.02 AND ({gap} > 1 OR {has_cents}))"
        failing = scalar(db, f"SELECT count(*) FROM {view} WHERE {imbalance}")
        if not failing:
            return signs, "false"
        tried.append((failing, signs, imbalance))
    return min(tried, key=lambda attempt: attempt[0])[1:]


def _charging_sign(db: Connection, view: str, deduction: Term, amount: Term | None) -> int:
    """With no arithmetic to test, a deduction is taken to reduce the amount beside it on most rows."""
    agreement = scalar(
        db, f"SELECT sum(sign({deduction.sql}) * sign({amount.sql if amount else 1})) FROM {view}"
    )
    return -1 if (agreement or 0) < 0 else 1


def _sum(parts: list[tuple[int, Term]]) -> Term:
    if len(parts) == 1 and parts[0][0] == 1:
        return parts[0][1]

    def joined(texts: list[str]) -> str:
        signed = [f"{'+' if sign > 0 else '-'} {text}" for (sign, _), text in zip(parts, texts, strict=True)]
        return " ".join(signed).removeprefix("+ ")

    rules = [term.rule if term.is_direct else f"({term.rule})" for _, term in parts]
    wide = [f"({term.sql})::{DECIMAL}" for _, term in parts]
    headings = tuple(dict.fromkeys(heading for _, term in parts for heading in term.headings))
    return Term(f"({joined(wide)})", joined(rules), headings)
