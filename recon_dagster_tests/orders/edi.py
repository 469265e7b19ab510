"""Builds small X12 files with correct envelopes, and reads them as the product does."""

import json

from recon_dagster.engine.contract import Workspace
from recon_dagster.orders.readers.purchase_orders import read_purchase_orders
from recon_dagster.orders.workflow import WORKFLOW

ITEMS = """\
sku,upc,buyer_item,uom,price,min_qty,max_qty,order_multiple
MUG,036000291452,B-1,EA,4.00,6,600,6
MUG,10036000291459,B-1,CA,45.00,,,
TRAY,,B-2,EA,10.00,,,
LID,,,,3.00,,,
"""
SHIP_TOS = "customer,code,name\nBUYER,0042,North Depot\nOTHER,77,Elsewhere\n,HUB,Shared Hub\n"
CUSTOMERS = "customer,email\nBUYER,orders@buyer.example\n"
MASTER = {"items.csv": ITEMS, "ship_tos.csv": SHIP_TOS, "customers.csv": CUSTOMERS}

GOOD = "PO1*1*12*EA*4**VN*MUG"
WRONG_SKU = "PO1*2*5*EA*1**VN*NOPE"
WRONG_QUANTITY = "PO1*3*7*EA*4**VN*MUG"
WRONG_UNIT = "PO1*4*2*DZ*48**VN*MUG"
WRONG_PRICE = "PO1*5*3*EA*9.5**VN*TRAY"


def order(*body, po="P1", purpose="00", kind="SA", release="", day="20250303"):
    lines = sum(segment.startswith("PO1") for segment in body)
    return ["850", f"BEG*{purpose}*{kind}*{po}*{release}*{day}", *body, f"CTT*{lines}"]


def change(*body, po="P1", purpose="04", release="", number=""):
    lines = sum(segment.startswith("POC") for segment in body)
    return ["860", f"BCH*{purpose}*SA*{po}*{release}*{number}*20250303", *body, f"CTT*{lines}"]


def segments(*sets, sender="BUYER", control=1, version="004010", usage="P", function="PO"):
    """One interchange with one group. A set is its type followed by its segments."""
    found = [
        f"ISA*00*{'':10}*00*{'':10}*ZZ*{sender:15}*ZZ*{'SUPPLIER':15}*250303*0900*U*{version[:5]}"
        f"*{control:09}*0*{usage}*>",
        f"GS*{function}*{sender}*SUPPLIER*20250303*0900*{control}*X*{version}",
    ]
    for number, (kind, *body) in enumerate(sets, 1):
        found += [f"ST*{kind}*{number:04}", *body, f"SE*{len(body) + 2}*{number:04}"]
    return [*found, f"GE*{len(sets)}*{control}", f"IEA*1*{control:09}"]


def x12(*sets, **envelope):
    return "".join(f"{segment}~\n" for segment in segments(*sets, **envelope))


def read(text):
    return read_purchase_orders(text, "po.edi")


def only_order(*body, **header):
    (found,) = read(x12(order(*body, **header))).orders
    return found


def event(sub_type, expected="A", received="B", order_id="E1", line=1, **more):
    metadata = {"mismatch_sub_type": sub_type, "expected_value": expected, "received_value": received}
    head = {"event_type": "EDI_850_LINE_MISMATCH", "order_id": order_id, "line_item": line}
    return json.dumps({**head, "metadata": metadata, **more})


def write_master(folder, **changed):
    folder.mkdir(exist_ok=True)
    for name, content in (MASTER | {f"{name}.csv": text for name, text in changed.items()}).items():
        (folder / name).write_text(content, "utf-8")
    return folder


def check(home, text, **master):
    """The report of `recon check orders`, with the master and any profiles in the workspace's reference/."""
    (home / "po.edi").write_text(text, "utf-8")
    folder = write_master(home / "reference", **master)
    return WORKFLOW.commands["check"](Workspace(home, {"orders": WORKFLOW}), [home / "po.edi"], folder)


def raised(report):
    """The kinds of its problems and the things that it asks about."""
    return [problem["kind"] for problem in report.document["problems"]] + [
        q.thing or q.kind for q in report.questions
    ]
