"""SWIFT MT566 confirmations as a table of movements, which is then read like any other.

Each cash movement is a row, on the line of its posted amount. A notice (MT564) is a row without cash.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.swift import Message, Tag, is_swift, read_messages
from recon_dagster.formats.tables.grids import Cell, Grid, GridRow

SENT_AGAIN = "Settled, sent again"
_RESENDS = ("DUPL", "COPY", "CODU")
_STATUSES = {"NEWM": "Settled", "REVR": "Settled"}
_TAXES = ("TAXR", "WITF", "WITL", "ATAX", "NRAT", "FTCA", "BWIT")
_UNDERSTOOD = ("PSTA", "GRSS", "NETT", "CHAR", *_TAXES)
# They repeat the payment in other terms, or say how it is taxed.
_INFORMATIVE = ("RESU", "OCMT", "ENTL", "TXBL", "TXFR", "TXDF", "TAXC", "FLFR", "UNFR", "SOIC", "INCO")
# Fields that are read, or that only describe the event, such as its options, rates, balances and places.
_DESCRIPTIVE = re.compile(
    r"13|17B|19B|20|22|23G|24B|28E|35B|11A|69|70|9[023478]|95.:(?:ACOW|MEOR|MERE|ISAG|PAYA|ISSU)"
)
_HEADINGS = (
    *("Event Reference", "Transaction Ref", "Type", "Status", "ISIN", "Account", "Ex Date", "Record Date"),
    *("Payment Date", "Currency", "Gross Amount", "Withholding Tax", "Fee", "Net Amount"),
    *("Settlement Currency", "Settlement Amount", "Quantity", "Narrative"),
)

Cells = dict[str, Cell]


def as_table(file: InputFile) -> Grid | None:
    """None if the file is no SWIFT message."""
    if not is_swift(file):
        return None
    rows, seen = [], set()
    for message in read_messages(file):
        for line, cells in _movements(file, message):
            if (content := tuple(cells.items())) in seen:
                cells["Status"] = SENT_AGAIN
            seen.add(content)
            rows.append((line, cells))
    headings = list(dict.fromkeys([*_HEADINGS, *(heading for _, cells in rows for heading in cells)]))
    table = [GridRow(line, [cells.get(heading, "") for heading in headings]) for line, cells in rows]
    return Grid([GridRow(1, [*headings]), *table])


def _movements(file: InputFile, message: Message) -> Iterator[tuple[int, Cells]]:
    general = [tag for tag in message.tags if not {"CASHMOVE", "SECMOVE", "LINK"} & set(tag.blocks)]
    function, _, subfunction = next((tag.value for tag in general if tag.name == "23G"), "").partition("/")
    is_confirmation = message.kind == "566" or (
        not message.kind and any("CACONF" in t.blocks for t in message.tags)
    )
    isin = re.match(r"ISIN\s+(\w{12})", next((tag.value for tag in general if tag.name == "35B"), ""))
    shared: Cells = {
        "Event Reference": _value(general, "20C", "CORP"),
        "Transaction Ref": _value(general, "20C", "SEME"),
        "ISIN": isin[1] if isin else "",
        "Account": _value(general, "97", "SAFE"),
        "Ex Date": _day(general, "XDTE"),
        "Record Date": _day(general, "RDTE"),
    }
    movements = message.blocks("CASHMOVE") if is_confirmation else []
    if not movements:
        is_notice = not message.kind and any("CAOPTN" in tag.blocks for tag in message.tags)
        kind = "No cash" if is_confirmation else f"MT{'564' if is_notice else message.kind}"
        yield message.tags[-1].line, shared | {"Type": kind, "Status": "Settled"}
    for number, tags in enumerate(movements, 1):
        posted = next((tag for tag in tags if (tag.name, tag.qualifier) == ("19B", "PSTA")), None)
        direction = _value(tags, "22H", "CRDB")
        if posted is None or direction not in ("CRED", "DEBT"):
            problem = "a cash movement lacks its posted amount (19B::PSTA) or its direction (22H::CRDB)"
            raise file.error(problem, place=f"line {tags[0].line}", cure="Have the message sent again.")
        event_type = _value(general, "22F", "CAEV")
        cells = shared | _amounts(file, tags, posted, -1 if direction == "DEBT" or function == "REVR" else 1)
        cells |= {
            "Type": "MFDV" if event_type == "DVCA" and _value(tags, "19B", "MFDV") else event_type,
            "Status": SENT_AGAIN
            if subfunction in _RESENDS and function in _STATUSES
            else _STATUSES.get(function, function),
            "Payment Date": _day(tags, "VALU") or _day(tags, "POST") or _day([*tags, *general], "PAYD"),
            "Narrative": " ".join(tag.data for tag in (*general, *tags) if tag.name.startswith("70")),
        }
        if _value(tags, "22H", "CONT") not in ("", "ACTU"):
            cells["Status"] = "Contractual"  # credited before the issuer has paid, so it may be taken back
        unread = (
            tag
            for tag in message.tags
            if "SECMOVE" in tag.blocks or not _DESCRIPTIVE.match(f"{tag.name}:{tag.qualifier}")
        )
        cells |= {
            "SECMOVE" if "SECMOVE" in tag.blocks else f"{tag.name}::{tag.qualifier}": tag.data
            for tag in unread
        }
        rate = re.search(r"/(\d+,\d*)$", _value(tags, "92B", "EXCH"))
        cells["FX Rate"] = Decimal(rate[1].replace(",", ".")) if rate else ""
        if len(movements) > 1:
            cells["Transaction Ref"] = f"{cells['Transaction Ref']}/{number}"
        elif quantity := re.fullmatch(r"UNIT/N?(\d+,\d*)", _value(general, "93", "CONB")):
            cells["Quantity"] = Decimal(quantity[1].replace(",", "."))
        yield posted.line, cells


def _amounts(file: InputFile, tags: Sequence[Tag], posted: Tag, sign: int) -> Cells:
    """Amounts are unsigned. One that is not understood gets a column of its own, and so a question."""
    settled_in, settled = _amount(file, posted)
    stated = [(tag.qualifier, *_amount(file, tag)) for tag in tags if tag.name == "19B"]
    currency = next((code for qualifier, code, _ in stated if qualifier in ("GRSS", "NETT")), settled_in)
    cells: Cells = {
        "Currency": currency,
        "Settlement Currency": settled_in,
        "Settlement Amount": sign * settled,
    }
    sums: dict[str, Decimal] = {}
    for qualifier, code, amount in stated:
        if qualifier in _UNDERSTOOD and code == currency:
            name = "tax" if qualifier in _TAXES else qualifier
            sums[name] = sums.get(name, Decimal(0)) + sign * amount
        elif qualifier not in ("PSTA", "MFDV", *_INFORMATIVE) and not (
            qualifier == "TXRC" and amount == settled
        ):
            cells[f"19B::{qualifier}"] = f"{code} {amount}"
    charged = sums.get("tax", Decimal(0)) + sums.get("CHAR", Decimal(0))
    net = sums.get("PSTA", sums.get("NETT", sums.get("GRSS", Decimal(0)) - charged))
    if "GRSS" not in sums and (any(qualifier == "TXRC" for qualifier, _, _ in stated) or charged == net):
        return cells | {"Gross Amount": Decimal(0), "Withholding Tax": -net, "Net Amount": net}  # tax alone
    gross: Cell = sums.get("GRSS", net + charged if charged else "")
    return cells | {
        "Gross Amount": gross,
        "Withholding Tax": sums.get("tax", ""),
        "Fee": sums.get("CHAR", ""),
        "Net Amount": net,
    }


def _amount(file: InputFile, tag: Tag) -> tuple[str, Decimal]:
    if not (amount := re.fullmatch(r"([A-Z]{3})(\d+,\d*)", tag.data)):
        cure = "SWIFT writes one as USD1234,56."
        raise file.error(f"{quoted(tag.data)} is not an amount", place=f"line {tag.line}", cure=cure)
    return amount[1], Decimal(amount[2].replace(",", "."))


def _value(tags: Sequence[Tag], name: str, qualifier: str) -> str:
    return next((tag.data for tag in tags if tag.name.startswith(name) and tag.qualifier == qualifier), "")


def _day(tags: Sequence[Tag], qualifier: str) -> str:
    """Some formats add a time, and one says that the date is not known."""
    day = re.match(r"\d{8}", _value(tags, "98", qualifier))
    return day[0] if day else ""
