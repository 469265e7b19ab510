"""Tells what each line of an e-mail is: a project's heading, a worker, a total, or prose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.text import folded
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.threads import Message
from recon_dagster.workers.models.names import project_key
from recon_dagster.workers.readers.figures import includes_tax

Numbered = tuple[int, str]

DAY_UNIT = r"\s?(?:jours?|jrs?|j|days?|d)\b\.?"
_LONGEST_LINE = 300
_BULLET = r"(?:[-–—•*·#]+|\d{1,3}[.)]\s)"
_DAYS = r"-?\d{1,3}(?:[.,]\d{1,4})?"
_GAP = r"(?:\s*[|;:=]\s*|\s+[-–—]\s+|,?\s+)"
_COLUMN = r"(?:\s*[|;\t]\s*|\s{2,})"
_NAME = rf"(?P<bullet>{_BULLET}\s*)?(?P<name>[^\W\d_](?:[^\d|;:=\t]|(?<=\w)\d)*?)"
_WORKER = re.compile(rf"{_NAME}{_GAP}(?P<days>{_DAYS}){DAY_UNIT}(?:{_GAP}(?P<cost>\S.*))?", re.IGNORECASE)
# Without a unit only columns tell a worker from a street address or a telephone number.
_WORKER_IN_COLUMNS = re.compile(rf"{_NAME}{_COLUMN}(?!0\d)(?P<days>{_DAYS}){_COLUMN}(?P<cost>\D{{0,4}}\d.*)")
_TOTAL = re.compile(r"\W*(?:(?:grand|sub|sous|montant|co[uû]t)\W*)?total\b(?P<rest>.*\d.*)", re.IGNORECASE)
_AMOUNT = re.compile(r"-?\d[\d\s.,'’]*(?:k\b)?", re.IGNORECASE)
_HEADING = re.compile(
    rf"(?:(?:{_BULLET}\s*)?proje[ct]t?\s*:|{_BULLET}|(?=proje[ct]t?\s))\s*(?P<name>.*\w.*?)[\s:*]*",
    re.IGNORECASE,
)
_DAYS_TITLE, _COST_TITLE = r"\b(?:jours?|days?)\b", r"\b(?:cout|cost|montant|amount|total)\b"
_RATE_TITLE = r"\b(?:tjm|taux|tarif|prix|rate|price)\b"
_OTHER_TITLE = re.compile(rf"{_DAYS_TITLE}|{_COST_TITLE}|{_RATE_TITLE}|\b(?:heures|hours)\b")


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
    rate: str = ""  # what stands between the days and the cost


def tidied(message: Message) -> list[Numbered]:
    """Its lines that have a word. Wide gaps are all one gap, which also keeps the patterns quick."""
    texts = (
        (line.number, re.sub(r"\|(?:[\s←↑]*\|)+", "|", line.text).strip(" \t|")) for line in message.lines
    )
    return [
        (at, re.sub(r"\s{2,}", "  ", text)[:_LONGEST_LINE]) for at, text in texts if re.search(r"\w", text)
    ]


def has_figures(texts: Sequence[Numbered]) -> bool:
    return any((worker := _worker(text)) and worker["cost"] for _, text in texts)


def is_figures(text: str) -> bool:
    """A worker, a total or a row of a table."""
    text = re.sub(r"\s{2,}", "  ", text.strip())[:_LONGEST_LINE]
    has_columns = len(re.split(rf"{_COLUMN}|,(?! )", text)) > 2
    return bool(has_columns or has_figures([(0, text)]) or _total(0, text))


def heading_in(text: str) -> str:
    match = _HEADING.fullmatch(text)
    return match["name"] if match and project_key(match["name"]) not in ("projet", "project") else ""


def read_lines(file: InputFile, texts: Sequence[Numbered], project: str) -> list[Line]:
    """The workers and the totals."""
    bulleted = any((worker := _worker(text)) and worker["cost"] and worker["bullet"] for _, text in texts)
    lines: list[Line] = []
    headings: dict[str, Numbered] = {}
    doubtful: list[Numbered] = []
    # A line that may be a heading in another style: the workers below it would go to the wrong project.
    stray: Numbered | None = None
    in_list = has_rates = False
    for number, text in texts:
        worker, plain = _worker(text), folded(text)
        if total := _total(number, text):
            lines += [] if includes_tax(text) else [total]
            in_list = False
        elif worker and (worker["cost"] or (in_list and bool(worker["bullet"]) == bulleted)):
            if stray or not project:
                at, line = stray or (number, text)
                problem = "is neither a project's heading nor a worker" if stray else "is under no project"
                raise unknown_layout(file, f"{quoted(line)} {problem}", at)
            cost = (worker["cost"] or "").rpartition("=")[2]  # 12j x 655 = 7860
            cost = re.split(_COLUMN, cost, maxsplit=has_rates)[-1] if has_rates else cost
            rate = (worker["cost"] or "").removesuffix(cost)
            lines.append(Line(number, text, project, worker["name"], worker["days"], cost, rate))
            in_list = True
        elif _is_column_titles(plain):
            has_rates = bool(re.search(f"{_DAYS_TITLE}.*{_RATE_TITLE}.*{_COST_TITLE}", plain))
        elif _HEADING.fullmatch(text) and not _is_like_a_worker(text, in_list=False):
            project, stray, in_list = heading_in(text) or project, None, True
            headings[project] = number, text
        else:
            is_other_table = len(re.split(_COLUMN, text)) > 2 and _OTHER_TITLE.search(plain)
            if is_other_table or (lines and lines[-1].project in (project, "")):
                stray = stray or (number, text)
            if _is_like_a_worker(text, in_list=in_list):
                doubtful.append((number, text))
            in_list = False
    if bulleted:  # a worker that cannot be read then looks like a heading with nobody below it
        bare = (headings[name] for name in headings.keys() - {line.project for line in lines})
        doubtful = sorted([*doubtful, *(one for one in bare if _is_like_a_worker(one[1], in_list=True))])
    # A closing total would show that a worker is missing.
    if doubtful and (not lines or lines[-1].project or lines[-1].number < doubtful[-1][0]):
        number, text = doubtful[-1]
        raise unknown_layout(file, f"{quoted(text)} may be a worker, but cannot be read as one", number)
    return lines


def unknown_layout(file: InputFile, problem: str, line: int = 0) -> UnknownLayoutError:
    cure = 'Write "- Project name" above lines such as "NAME First 12j 7860", or send a table as a file.'
    return UnknownLayoutError(file.name, problem, place=f"line {line}" if line else "", cure=cure)


def _worker(text: str) -> re.Match[str] | None:
    match = _WORKER.fullmatch(text) or _WORKER_IN_COLUMNS.fullmatch(text)
    if not match or _TOTAL.fullmatch(text) or len(match["name"].split()) > 6:
        return None
    cost = match["cost"] or ""
    is_prose = len(re.findall(r"[^\W\d]{2,}", cost)) > 2
    # "Payment at 30 days net" has no amount, and no name either.
    return None if is_prose or not (re.search(r"\d", cost) or _starts_with_a_name(text)) else match


def _is_column_titles(plain: str) -> bool:
    is_heading = _HEADING.fullmatch(plain) and len(re.split(_COLUMN, plain)) < 3
    return not is_heading and bool(re.fullmatch(rf"\D*{_DAYS_TITLE}\D*{_COST_TITLE}\D*", plain))


def _starts_with_a_name(text: str) -> bool:
    before_figures = re.split(r"[\d:]", re.sub(f"^{_BULLET}", "", text))[0]
    return sum(word[0].isupper() for word in before_figures.split()[:4]) >= 2


def _is_like_a_worker(text: str, *, in_list: bool) -> bool:
    """Among workers, a name and a figure are enough. Elsewhere it takes a name, days and an amount."""
    days_and_amount = rf"\D*(?<!\w){_DAYS}(?:{DAY_UNIT}|\s?h\b)\D*\d{{2}}"
    figures = re.search(r"\d", text) if in_list else re.match(days_and_amount, text, re.IGNORECASE)
    is_a_sentence = len(re.findall(r"[^\W\d]{2,}", text)) > 6
    return bool(figures) and _starts_with_a_name(text) and not is_a_sentence


def _total(number: int, text: str) -> Line | None:
    if not (match := _TOTAL.fullmatch(text)):
        return None
    days = re.search(rf"(?<![\d.,])({_DAYS}){DAY_UNIT}", match["rest"], re.IGNORECASE)
    cells = re.split(
        rf"{_COLUMN}|\s*[:=]\s*", match["rest"].replace(days[0], "  ") if days else match["rest"]
    )
    figures = [amount[0].strip() for cell in cells if (amount := _AMOUNT.search(cell))]
    is_wordy = len(cells) == 1 and re.search(r"[^\W\d]{4}.*\d", cells[0])
    if is_wordy and (re.match(_BULLET, text) or re.search(r"\d\W+(?!euro)[a-z]{4}", cells[0])):
        return None  # a project of the company Total, or a sentence
    if days:
        return Line(number, text, "", "", days[1], "".join(figures[-1:]))
    if len(figures) > 1 and re.fullmatch(_DAYS, cells[-2]):
        return Line(number, text, "", "", figures[-2], figures[-1])
    if re.search(_DAYS_TITLE, folded(match["rest"])):
        return Line(number, text, "", "", figures[-1], "")
    return Line(number, text, "", "", "", figures[-1])
