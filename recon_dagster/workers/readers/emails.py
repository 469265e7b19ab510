"""A statement in the body of an e-mail: a heading for each project, then a line for each worker."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.text import folded, one_line
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.styles import Unreadable, read_values
from recon_dagster.workers.models import Claim, Statement
from recon_dagster.workers.names import project_key
from recon_dagster.workers.readers.figures import Figure, check_totals, currency_in

_LONGEST_LINE = 300
_BULLET = r"[-–—•*·]"
_DAYS = r"-?\d{1,3}(?:[.,]\d{1,4})?"
_UNIT = r"\s?(?:jours?|jrs?|j|days?|d)\b\.?"
_GAP = r"(?:\s*[|;:=]\s*|\s+[-–—]\s+|,?\s+)"
_NAME = r"(?P<name>[^\W\d_][^\d|;:=\t]*?)"
_WORKER = re.compile(
    rf"(?:{_BULLET}\s*)?{_NAME}{_GAP}(?P<days>{_DAYS}){_UNIT}(?:{_GAP}(?P<cost>\S.*))?", re.IGNORECASE
)
# Without a unit only columns tell a worker from a street address or a telephone number.
_COLUMN = r"(?:\s*[|;\t]\s*|\s{2,})"
_WORKER_IN_COLUMNS = re.compile(rf"{_NAME}{_COLUMN}(?P<days>{_DAYS}){_COLUMN}(?P<cost>\D{{0,4}}\d[^|;\t]*)")
_TOTAL = re.compile(
    r"\W*(?:(?:grand|sub|sous|montant|co[uû]t)\W*)?total\b(?P<label>[^\d€£$]*?)"
    rf"(?:(?P<days>{_DAYS})(?:{_UNIT}{_GAP}?|{_COLUMN}))?(?P<cost>[-€£$]*\s?\d[\d\s.,'’]*\D{{0,10}})?",
    re.IGNORECASE,
)
_HEADING = re.compile(
    rf"(?:(?:{_BULLET}\s*)?proje[ct]t?\s*:|{_BULLET})\s*(?P<name>.*\w.*?)\s*:?", re.IGNORECASE
)
_COLUMN_TITLES = re.compile(r"\b(?:jours?|days?)\b.*\b(?:cout|cost|montant|amount|total)\b")
_EARLIER_MESSAGE = re.compile(
    r"-{2,}\s*(?:original|forwarded|message)|(?:from|de)\s?:\s|(?:on|le) .*(?:wrote|a écrit)\s?:$",
    re.IGNORECASE,
)


class UnknownLayoutError(InputError):
    """The rules cannot read this e-mail, though a model might."""


@dataclass(frozen=True)
class Line:
    """A worker or a total, still as the e-mail spells it. A total has no project."""

    number: int
    text: str
    project: str
    name: str
    days: str
    cost: str


def read_email_statements(file: InputFile, body: str, period: str, project: str = "") -> list[Statement]:
    messages = [lines for lines in _messages(body) if any(_worker(text) for _, text in lines)]
    if not messages:
        raise _unknown_layout(file, "no line gives a worker's name, days and cost")
    lines, remarks = _lines(file, messages[0], project)
    if len(messages) > 1:
        remarks.append("Left out the figures in an earlier message that this one quotes.")
    return statements_from(file, lines, period, remarks)


def statements_from(
    file: InputFile, lines: Sequence[Line], period: str, remarks: Sequence[str], *, by_model: bool = False
) -> list[Statement]:
    days = _numbers(file, lines, [re.sub(f"{_UNIT}$", "", line.days, flags=re.IGNORECASE) for line in lines])
    costs = _numbers(file, lines, [_bare_amount(line.cost) for line in lines])
    for what, values in (("cost", costs), ("of days", days)):
        figures = [Figure(line.number, v, not line.project) for line, v in zip(lines, values, strict=True)]
        check_totals(file, figures, what, "line")
    names: dict[str, str] = {}
    claims: dict[str, list[Claim]] = defaultdict(list)
    for line, worked, cost in zip(lines, days, costs, strict=True):
        if line.project:
            missing = "days" if worked is None else "cost" if cost is None else ""
            claim = Claim(
                one_line(line.name),
                worked,
                cost,
                currency_in(line.cost),
                problem=missing and f"The statement gives no readable {missing} at line {line.number}.",
                source_rows=[line.number],
                source_text=line.text,
            )
            claims[names.setdefault(project_key(line.project), one_line(line.project))].append(claim)
    return [Statement(name, period, own, remarks, by_model) for name, own in claims.items()]


def _messages(body: str) -> Iterator[list[tuple[int, str]]]:
    """The newest message's lines, then those of each one that it quotes or forwards."""
    lines: list[tuple[int, str]] = []
    depth = 0
    for number, raw in enumerate(body.splitlines(), 1):
        text = raw.lstrip("> \t").strip().strip("|").strip()
        if not re.search(r"\w", text):
            continue
        own_depth = raw[: len(raw) - len(raw.lstrip("> \t"))].count(">")
        if own_depth != depth or _EARLIER_MESSAGE.match(text):
            yield lines
            lines, depth = [], own_depth
        # Wide gaps are all one gap, which also keeps the patterns quick.
        lines.append((number, re.sub(r"\s{2,}", "  ", text)[:_LONGEST_LINE]))
    yield lines


def _worker(text: str) -> re.Match[str] | None:
    match = _WORKER.fullmatch(text) or _WORKER_IN_COLUMNS.fullmatch(text)
    if not match or _TOTAL.fullmatch(text):
        return None
    is_prose = len(match["name"].split()) > 6 or len(re.findall(r"[^\W\d]{2,}", match["cost"] or "")) > 2
    return None if is_prose else match


def _lines(file: InputFile, texts: Sequence[tuple[int, str]], project: str) -> tuple[list[Line], list[str]]:
    lines: list[Line] = []
    remarks: list[str] = []
    stray: tuple[int, str] | None = None
    for number, text in texts:
        if total := _TOTAL.fullmatch(text):
            label = folded(text)
            if re.search(r"\b(?:jours|days)\b", total["label"]) and not total["days"]:
                lines.append(Line(number, text, "", "", total["cost"] or "", ""))
            elif not re.search(r"\b(?:ttc|tva|incl)|total vat", label):
                lines.append(Line(number, text, "", "", total["days"] or "", total["cost"] or ""))
        elif worker := _worker(text):
            if stray or not project:
                at, unread = stray or (number, text)
                problem = "is neither a project's heading nor a worker" if stray else "is under no project"
                raise _unknown_layout(file, f"{quoted(unread)} {problem}", f"line {at}")
            lines.append(Line(number, text, project, worker["name"], worker["days"], worker["cost"] or ""))
        elif heading := _HEADING.fullmatch(text):
            if project_key(heading["name"]) not in ("projet", "project"):
                project, stray = heading["name"], None
        elif not _COLUMN_TITLES.search(folded(text)) or re.search(r"\d", text):
            # It may be a heading in another style, and the workers below it would go to the wrong project.
            if lines and lines[-1].project in (project, ""):
                stray = stray or (number, text)
            if re.search(rf"\d{_UNIT}|\btotal\b.*\d", text, re.IGNORECASE):
                remarks.append(f"Line {number} was not read as figures: {quoted(text, 120)}.")
    return lines, remarks


def _bare_amount(text: str) -> str:
    text = re.sub(r"(?i)\s*\b(?:ht|excl\.? vat)\.?$", "", text.strip().rstrip(".,;"))
    text = re.sub(r"(?i)(?<![a-z])eur(?:os?)?\b", "", text).strip()
    # Nobody types a cost to three decimals, so 7,860 and 7.860 are both thousands.
    return re.sub(r"^(\D*[1-9]\d{0,2})[.,](\d{3}\D*)$", r"\1\2", text)


def _numbers(file: InputFile, lines: Sequence[Line], texts: Sequence[str]) -> list[Decimal | None]:
    values = read_values({"figures": ("number", texts)}, file.settings)["figures"]
    for line, text in zip(lines, texts, strict=True):
        if isinstance(value := values[text], Unreadable) and (value.ambiguous or not line.project):
            raise file.error(value.problem, place=f"line {line.number}", cure=value.cure)
    return [value if isinstance(value := values[text], Decimal) else None for text in texts]


def _unknown_layout(file: InputFile, problem: str, place: str = "") -> UnknownLayoutError:
    cure = 'Write "- Project name" above lines such as "NAME First 12j 7860", or send a table as a file.'
    return UnknownLayoutError(file.name, problem, place=place, cure=cure)
