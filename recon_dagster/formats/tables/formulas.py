"""A mapping rule, such as `GROSS - [Tax paid] * 0.5`. It is parsed into a tree, and never run as text."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from operator import add, mul, sub

from recon_dagster.core.errors import quoted
from recon_dagster.core.money import ZERO, plain
from recon_dagster.warehouse.tables import DECIMAL

_TOKEN = re.compile(r"\s*(\[[^\]]+\]|\d+(?:\.\d+)?(?!\w)|#?\w+|\S)")
_LONGEST = 300
_OPERATORS: dict[str, Callable[..., Decimal]] = {"+": add, "-": sub, "*": mul, "abs": abs}


class FormulaError(ValueError):
    pass


@dataclass(frozen=True)
class Name:
    heading: str


@dataclass(frozen=True)
class Operation:
    operator: str  # + - * or abs
    operands: tuple["Formula", ...]


Formula = Name | Decimal | Operation


def parse(rule: str) -> Formula:
    """Columns, numbers, + - * /, brackets and abs(). A heading with spaces goes in square brackets."""
    if len(rule) > _LONGEST:
        raise FormulaError(f"it is longer than {_LONGEST} characters")
    tokens = _TOKEN.findall(rule.replace("−", "-").replace("×", "*"))[::-1]
    formula = _sum(tokens)
    if tokens:
        raise FormulaError(f"{quoted(tokens[-1])} is out of place")
    return formula


def headings(formula: Formula) -> Iterator[str]:
    if isinstance(formula, Name):
        yield formula.heading
    elif isinstance(formula, Operation):
        for operand in formula.operands:
            yield from headings(operand)


def evaluate(formula: Formula, numbers: Mapping[str, Decimal]) -> Decimal:
    """`numbers` are a row's cells by heading. One that is missing counts as zero."""
    if isinstance(formula, Name):
        return numbers.get(formula.heading, ZERO)
    if isinstance(formula, Decimal):
        return formula
    result: Decimal = _OPERATORS[formula.operator](*(evaluate(part, numbers) for part in formula.operands))
    return result


def to_sql(formula: Formula, column: Callable[[str], str]) -> str:
    """`column` gives the SQL for a heading, so no text of the rule reaches the query."""
    if isinstance(formula, Name):
        return column(formula.heading)
    if isinstance(formula, Decimal):
        return f"{plain(formula)}::{DECIMAL}"
    operands = [f"({to_sql(operand, column)})::{DECIMAL}" for operand in formula.operands]
    if formula.operator == "abs":
        return f"abs({operands[0]})"
    return f"({f' {formula.operator} '.join(operands)})::{DECIMAL}"


def _sum(tokens: list[str]) -> Formula:
    formula = _product(tokens)
    while tokens and tokens[-1] in ("+", "-"):
        formula = Operation(tokens.pop(), (formula, _product(tokens)))
    return formula


def _product(tokens: list[str]) -> Formula:
    formula = _term(tokens)
    while tokens and tokens[-1] in ("*", "/"):
        operator, operand = tokens.pop(), _term(tokens)
        if operator == "/":
            # DuckDB divides decimals as floats, so only a division that is an exact product is allowed.
            if not isinstance(operand, Decimal) or not operand or round(1 / operand, 10) * operand != 1:
                raise FormulaError("it may only divide by a number such as 100, which leaves no remainder")
            operand = 1 / operand
        formula = Operation("*", (formula, operand))
    return formula


def _term(tokens: list[str]) -> Formula:
    if not tokens:
        raise FormulaError("it ends too early")
    token = tokens.pop()
    if token == "-":
        return Operation("-", (Decimal(0), _term(tokens)))
    if token == "abs" and tokens[-1:] == ["("]:
        return Operation("abs", (_term(tokens),))
    if token == "(":
        formula = _sum(tokens)
        if not tokens or tokens.pop() != ")":
            raise FormulaError("a bracket is never closed")
        return formula
    if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", token):
        return Decimal(token)
    if re.fullmatch(r"\[.+\]|#\d+|\w+", token):
        return Name(token.strip("[]"))
    raise FormulaError(f"{quoted(token)} is out of place")
