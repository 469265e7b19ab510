"""One change that a careful person would care about is never released. Harmless ones change nothing."""

import random
import string

import pytest

from recon_dagster_tests.orders.edi import check, x12

MASTER = {
    "customers": "customer,terms\nBUYER,2/10 net 30\n",
    "ship_tos": "customer,code,street,postal_code\nBUYER,0042,12 Mill Road,44139\n",
    "expected_lines": "po_number,sku,quantity\nP1,MUG,24\nP1,TRAY,3\nP1,LID,200\n",
}
HEADER = ["CUR*BY*USD", "REF*DP*038", "FOB*CC", "ITD*01*3*2**10**30", "DTM*001*20250410"]
SHIP_TO = ["N1*ST*North Depot*92*0042", "N3*12 Mill Road", "N4*Solon*OH*44139"]
LINES = [
    ["PO1*1*24*EA*4*PE*VN*MUG*UP*036000291452", "PID*F****Blue mug"],
    ["PO1*2*3*EA***BP*B-2", "CTP**NET*10"],
    ["PO1*3*200*EA*300*HP*VN*LID", "DTM*002*20250320"],
]
# The elements whose value matters, by segment.
TELLING = {
    "BEG": (1, 2),
    "CUR": (2,),
    "REF": (1,),
    "FOB": (1,),
    "ITD": (1, 2, 3, 5, 7),
    "DTM": (1,),
    "N1": (1, 4),
    "N3": (1,),
    "N4": (3,),
    "PO1": (2, 4, 5, 6, 7),
    "CTP": (3,),
}
ADDED = [
    *(
        "MSG*{word} {word}",
        "NTE*GEN*{word}",
        "MTX**{word}",
        "N9*L1*{word} {word}",
        "REF*ZZ*{word}",
        "{id}*{number}",
    ),
    *("SAC*A*C310***{number}", "SAC*A*C310****3*{number}", "ITA*A***02***{number}", "ITD*01*3*****{number}"),
    *(
        "DTM*001*20240101",
        "DTM*037*20260101",
        "CTP**NET*0.{number}",
        "AMT*TT*0.{number}",
        "N1*ST**92*{number}",
    ),
    *(
        "SLN*1**A*{number}*EA",
        "SCH*{number}*EA",
        "SDQ*EA*92*{number}*1",
        "CUR*BY*EUR",
        "PO1*9*{number}*EA*10**VN*TRAY",
    ),
]


def body(header=HEADER, lines=LINES):
    return ["BEG*00*SA*P1**20250303", *header, *SHIP_TO, *(segment for line in lines for segment in line)]


def released(home, text):
    """What would be filled, or None."""
    report = check(home, text, **MASTER)
    (found,) = report.document["orders"]
    assert (report.agrees and not report.questions) == (found["status"] == "released")
    lines = sorted((line["line"], line["quantity"], line["price"]) for line in found["lines"])
    return lines if found["status"] == "released" else None


def tampered(chance):
    segments, lines = body(), chance.sample(LINES, 3)
    word = "".join(chance.choices(string.ascii_uppercase, k=6))
    values = {"word": word, "id": f"Z{word[:2]}", "number": chance.randint(301, 999)}
    match chance.choice(["element"] * 4 + ["segment"] * 4 + ["line", "envelope"]):
        case "element":
            at = chance.choice([at for at, s in enumerate(segments) if s.partition("*")[0] in TELLING])
            elements = segments[at].split("*")
            position = chance.choice(TELLING[elements[0]])
            old = elements[position]
            elements[position] = chance.choice([f"-{old}9", f"9{old}"]) if old.isdigit() else f"X{word[0]}"
            segments[at] = "*".join(elements)
        case "segment":
            segments.insert(chance.randint(1, len(segments)), chance.choice(ADDED).format_map(values))
        case "line":
            segments = body(lines=chance.choice([lines[1:], [*lines, lines[0]]]))
        case _:
            return x12(
                ["850", *segments], **chance.choice([{"usage": "T"}, {"usage": "X"}, {"sender": word}])
            )
    return x12(["850", *segments])


def respelt(chance):
    extras = ["PER*BD*Ada*TE*555", "REF*IA*4711", "TD5*A*92*P3", "DTM*002*20250315", "PKG*F*68***PALLETS"]
    header = [*HEADER, *chance.sample(extras, chance.randint(0, 5))]
    segments = body(chance.sample(header, len(header)), chance.sample(LINES, 3))
    text = x12(["850", *segments, *chance.choice([[], ["CTT*3"], ["CTT*3", "AMT*TT*726"]])])
    spellings = [
        *(("*4*PE", "*4.00*"), ("*4*PE", "*48*PD"), ("*300*HP", "*3*"), ("*MUG*", "*mug*"), ("*0042", "*42")),
        *(("Mill Road", "MILL RD."), ("UP*036", "EN*0036"), ("BEG*00", "BEG*07"), ("20250410", "250410")),
        *(("Blue mug", "Mug, blue"), ("~\n", "~"), ("~\n", "\r\n"), ("*", "|")),
    ]
    for old, new in chance.sample(spellings, 4):
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize("seed", range(3))
def test_a_tampered_order_is_never_released(tmp_path, seed):
    chance = random.Random(seed)
    for text in (tampered(chance) for _ in range(100)):
        assert released(tmp_path, text) is None, text


def test_harmless_changes_change_nothing(tmp_path):
    chance = random.Random(850)
    for text in (respelt(chance) for _ in range(100)):
        assert released(tmp_path, text) == [("1", "24", "4"), ("2", "3", "10"), ("3", "200", "3")], text
