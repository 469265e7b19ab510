"""`recon check orders` on one X12 file of 200,000 lines, against a master of 5,000 items."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import RECON, Figure, Run, median_run

LINES = 200_000
LINES_PER_ORDER = 100
ITEMS = 5_000
# One line in twenty is wrong, in each of these ways by turns.
FAULT_EVERY = 20
FAULTS: dict[str, dict[str, object]] = {
    "SKU_MISMATCH": {"sku": "UNLISTED"},
    "QTY_MISMATCH": {"quantity": 7},
    "UOM_MISMATCH": {"uom": "DZ"},
    "PRICE_MISMATCH": {"price": "0.01"},
    "SHIP_TO_MISMATCH": {"store": "9999"},
}


def measure(scratch: Path) -> Iterator[Figure]:
    _write_master(scratch)
    small, large = _check(scratch, LINES // 10), _check(scratch, LINES)
    yield Figure(f"read and classify {LINES:,} lines", large.seconds, "s", at_most=6)
    yield Figure("its CPU time", large.cpu_seconds, "s")
    yield Figure("its peak memory", large.peak_mb, "MB", at_most=600)
    yield Figure("time for ten times the lines", large.seconds / small.seconds, "×", at_most=12)


def _check(scratch: Path, lines: int) -> Run:
    file, output = scratch / f"{lines}.edi", scratch / "orders.json"
    with file.open("w") as stream:
        stream.writelines(f"{segment}~\n" for segment in _interchange(lines // LINES_PER_ORDER))
    command = (*RECON, "check", "orders", file, "--master", scratch, "--json")
    run = median_run(command, output, {"RECON_HOME": str(scratch / "home")})
    result = json.loads(output.read_bytes())
    assert sum(len(order["lines"]) for order in result["orders"]) == lines
    assert not result["problems"]
    found = Counter(mismatch["sub_type"] for mismatch in result["mismatches"])
    assert found == dict.fromkeys(FAULTS, lines // FAULT_EVERY // len(FAULTS)), found
    return run


def _item(number: int) -> dict[str, object]:
    price = f"{1 + number % 90}.{number % 100:02}"
    return {"sku": f"SKU-{number}", "upc": 400_000_000_000 + number, "uom": "EA", "price": price}


def _write_master(folder: Path) -> None:
    rows = ("{sku},{upc},{uom},{price},6,6000,6\n".format_map(_item(number)) for number in range(ITEMS))
    (folder / "items.csv").write_text("sku,upc,uom,price,min_qty,max_qty,order_multiple\n" + "".join(rows))
    (folder / "ship_tos.csv").write_text("customer,code,name\nBUYER,0042,North Depot\n")


def _interchange(orders: int) -> Iterator[str]:
    yield f"ISA*00*{'':10}*00*{'':10}*ZZ*{'BUYER':15}*ZZ*{'SUPPLIER':15}*250303*0900*U*00401*000000001*0*P*>"
    yield "GS*PO*BUYER*SUPPLIER*20250303*0900*1*X*004010"
    for order in range(orders):
        body = [f"ST*850*{order:09}", f"BEG*00*SA*PO-{order}**20250303", "N1*ST*North Depot*92*0042"]
        for position in range(LINES_PER_ORDER):
            body += _line(position + 1, order * LINES_PER_ORDER + position)
        yield from (*body, f"CTT*{LINES_PER_ORDER}", f"SE*{len(body) + 2}*{order:09}")
    yield from (f"GE*{orders}*1", "IEA*1*000000001")


def _line(position: int, number: int) -> Iterator[str]:
    values = {**_item(number * 7 % ITEMS), "quantity": 6 * (1 + number % 500)}
    if number % FAULT_EVERY == 0:
        values |= list(FAULTS.values())[number // FAULT_EVERY % len(FAULTS)]
    yield "PO1*{0}*{quantity}*{uom}*{price}*PE*VN*{sku}*UP*{upc}".format(position, **values)
    yield f"PID*F****Article {number}"
    if "store" in values:
        yield "SDQ*EA*92*{store}*{quantity}".format_map(values)
