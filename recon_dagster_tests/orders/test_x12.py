import json
import random
import re
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.orders.models.orders import ShipTo, Split
from recon_dagster.orders.readers import read_orders
from recon_dagster_tests.orders.edi import GOOD, change, only_order, order, read, segments, x12
from recon_dagster_tests.support import public_sample

RICH = order(
    "N1*ST*LISA ISA*92*0042",
    "REF*ZZ*ISA",
    "PO1**24*EA*4.25*PE*UP*036000291452*VN*MUG",
    "PID*F****A MUG FOR ISABEL WITH A DESCRIPTION THAT IS LONG ENOUGH TO BE WRAPPED AT EIGHTY COLUMNS",
    "SDQ*EA*92*0101*10*0102*14",
    "PO1*B*1.5*LB***BP*B-2",
    "CTP**NET*9.5",
    "N1*ST**92*77",
)


def meaning(content):
    """All that was read, less how it was spelt."""
    return content.problems, [
        replace(found, envelope=None, text="", lines=[replace(line, text="") for line in found.lines])
        for found in content.orders
    ]


def spelt(found, element, component, terminator, after=""):
    marks = str.maketrans({"*": element, ">": component})
    return "".join(segment.translate(marks) + terminator + after for segment in found)


def wrapped(text, width, line_break="\n"):
    return line_break.join(text[at : at + width] for at in range(0, len(text), width))


def kinds(found):
    return [problem.kind for problem in found.problems]


def read_bytes(tmp_path, raw):
    (tmp_path / "po").write_bytes(raw)
    return read_orders(InputFile.at(tmp_path / "po"))


def test_public_samples_give_the_expected_orders():
    expected = json.loads(public_sample("orders", "expected.json").read_text())
    for name, facts in expected.items():
        content = read_orders(InputFile.at(public_sample("orders", name)))
        documents = [document for document in facts["documents"] if document["type"] == "850"]
        for found, document in zip(content.orders, documents, strict=True):
            assert (found.po_number, found.purpose) == (document["po_number"], document["purpose"])
            assert len(found.lines) == document["line_count"]
            assert sum(line.quantity for line in found.lines) == Decimal(document["quantity_sum"])
            assert sorted({line.uom for line in found.lines}) == document["uoms"]
            assert sorted({q for line in found.lines for q, _ in line.item_ids}) == document["id_qualifiers"]
            place = next(iter(found.ship_tos), ShipTo("", ""))
            assert (place.code, place.name) == (
                document["ship_to_code"] or "",
                document["ship_to_name"] or "",
            )
        has_problems = bool(content.problems or any(found.problems for found in content.orders))
        assert has_problems == bool(facts["envelope_errors"] or facts["ctt_errors"]), name


def test_lines_have_their_ids_prices_splits_and_ship_tos():
    (found,) = read(x12(RICH)).orders
    first, second = found.lines
    assert (found.sender, found.ship_tos, found.problems) == ("BUYER", [ShipTo("0042", "LISA ISA")], [])
    assert (first.label, first.item) == ("1", "UP 036000291452, VN MUG")
    assert first.splits == [Split("0101", 10), Split("0102", 14)]
    assert (second.label, second.quantity, second.price) == ("B", Decimal("1.5"), Decimal("9.5"))
    assert second.ship_tos == [ShipTo("77", "")]


@st.composite
def spellings(draw):
    marks = draw(st.permutations("*|~^:>!+'\\@\x1c\x1d\x1e\x1f\x15\x07\x00\x85"))
    found = segments(RICH, control=draw(st.integers(1, 999)))
    if draw(st.booleans()):
        found[0] = found[0].replace(" ", "")
    found[0] = found[0].replace("*U*", f"*{draw(st.sampled_from('U{'))}*")
    layout = draw(st.sampled_from(["newline", "blanks", "wrapped"]))
    if layout == "newline":
        return spelt(found, *marks[:2], draw(st.sampled_from(["\n", "\r\n", "\r"])))
    if layout == "blanks":
        return spelt(
            found, *marks[:3], draw(st.sampled_from(["", "\n", "\r\n", "  \n", "\n\t", "\n\n", " "]))
        )
    return wrapped(spelt(found, *marks[:3]), draw(st.integers(1, 132)), draw(st.sampled_from(["\n", "\r\n"])))


@settings(max_examples=300)
@given(spellings(), spellings())
def test_any_separators_and_wrapping_give_the_same_orders(first, second):
    assert meaning(read(first + second)) == meaning(read(x12(RICH) * 2))


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(wrapped(segment, 80) for segment in segments(RICH)),
        wrapped(spelt(segments(RICH), "*", ">", "\r"), 80),
        spelt(segments(RICH), "*", "~", "\n"),
        spelt(segments(RICH), "*", "", "~", "\n"),
        spelt(segments(RICH), "\t", ">", "~"),
        spelt(segments(RICH), "*", ">", "\t"),
        spelt(segments(RICH), "\n", ">", "~"),
        x12(RICH).rstrip("~\n"),
        x12(RICH, version="003010"),
    ],
)
def test_awkward_spellings(text):
    assert meaning(read(text)) == meaning(read(x12(RICH)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    content = read_bytes(tmp_path, x12(order("N1*ST*L’Entrepôt", GOOD)).encode(encoding))
    assert (content.orders[0].ship_tos[0].name, content.orders[0].problems) == ("L’Entrepôt", [])


def test_other_sets_are_passed_over_and_changes_are_numbered_last():
    content = read(x12(["810", "BIG*1"], order(GOOD), change(), order(GOOD, po="P2")))
    assert [(found.po_number, found.position) for found in content.orders] == [
        ("P1", 1),
        ("P1", 3),
        ("P2", 2),
    ]
    assert ([found.type for _, found in content.other_sets()], content.problems) == (["810"], [])


@pytest.mark.parametrize(
    ("old", "new", "kind", "on_both"),
    [
        ("SE*5*0001", "SE*9*0001", "wrong_count", False),
        ("SE*5*0001", "SE*5*0007", "envelope", False),
        ("CTT*1~\nSE*5*0001", "CTT*3~\nSE*5*0001", "wrong_count", False),
        ("CTT*1~\nSE*5*0001", "CTT*1*13~\nSE*5*0001", "wrong_count", False),
        ("GE*2", "GE*3", "wrong_count", True),
        ("IEA*1", "IEA*2", "wrong_count", True),
        ("IEA*1*000000001~\n", "", "envelope", True),
        ("ISA*00", "MAILBOX 7\nISA*00", "stray_bytes", True),
    ],
)
def test_a_wrong_count_is_a_problem_and_the_lines_are_still_read(old, new, kind, on_both):
    first, second = read(x12(order(GOOD), order(GOOD, po="P2")).replace(old, new)).orders
    assert (kinds(first), kinds(second)) == ([kind], [kind] * on_both)
    assert first.lines[0].quantity == second.lines[0].quantity == 12


@pytest.mark.parametrize("stray", [b"\x00", b"\x1a", b"\x81", b"\xff"])
@pytest.mark.parametrize("before", [b"PO1", b"GS*", b"SE*", b"END"])
def test_stray_bytes_are_a_problem_and_the_lines_are_still_read(tmp_path, stray, before):
    raw = (x12(order(GOOD)).encode() + b"END").replace(before, stray + before).removesuffix(b"END")
    (found,) = read_bytes(tmp_path, raw).orders
    assert (kinds(found), found.lines[0].quantity) == (["stray_bytes"], 12)


def test_an_interchange_with_a_broken_isa_is_not_lost_silently():
    content = read(x12(order(GOOD)) + x12(order(GOOD, po="P2")).replace("ISA*00*", "ISA*"))
    assert [kinds(found) for found in content.orders] == [["not_read"]]


def test_no_cut_lets_a_truncated_order_pass():
    text = x12(order(GOOD, GOOD), order(GOOD, GOOD, po="P22"))
    for length in range(len(text.rstrip("~\n"))):
        try:
            content = read(text[:length])
        except InputError:
            assert "SE*" not in text[:length]
            continue
        assert all(found.problems for found in content.orders)
        assert all(len(found.lines) == (2 if found.whole else 0) for found in content.orders)
        assert {found.po_number for found in content.orders} <= {"P1", "P22", ""}


def test_an_order_that_runs_into_the_next_is_truncated():
    text = x12(order(GOOD), order(GOOD, po="P2"), order(GOOD, po="P3"))
    spliced, sound = read(text.replace("CTT*1~\nSE*5*0001~\nST*850*0002~\n", "")).orders
    assert (spliced.po_number, spliced.lines, kinds(spliced)) == ("P1", [], ["truncated_order"])
    assert (sound.po_number, sound.whole, kinds(sound)) == ("P3", True, ["wrong_count"])


@pytest.mark.parametrize("quantity", ["1,000", "-5", "1e3", "NaN", "9" * 13, "."])
def test_an_unusable_number_is_a_problem(quantity):
    found = only_order(f"PO1*1*{quantity}*EA*4**VN*MUG")
    assert (kinds(found), found.lines[0].quantity) == (["bad_value"], None)


def test_splits_supply_a_blank_quantity_and_must_add_up_to_a_given_one():
    assert only_order("PO1*1**EA", "SDQ*EA*92*1*2", "SDQ*EA*92*2*3").lines[0].quantity == 5
    assert kinds(only_order("PO1*1*6*EA", "SDQ*EA*92*1*2*2*3")) == ["wrong_count"]


def test_the_price_is_per_unit_and_never_a_retail_or_sub_line_price():
    found = only_order(
        *("PO1*1*1*EA*250*HP", "CTP**NET*7"),
        *("PO1*2*1*EA", "CTP**RTL*19.99", "CTP**UCP*8"),
        *("PO1*3*1*EA", "SLN*1**I*1*EA", "CTP**NET*3"),
    )
    assert [line.unit_price for line in found.lines] == [Decimal("2.5"), 8, None]


@pytest.mark.parametrize(
    "prices",
    [
        "CTP**LPR*10 CTP**NET*8",
        "CTP**NET*8 CTP**LPR*10",
        "CTP**LPR*8",
        "CTP**NET*96*1*CA CTP**NET*8*1*EA",
        "CTP**SLP*10***DIS*.8",
    ],
)
def test_the_price_is_what_the_buyer_offers_to_pay(prices):
    assert only_order("PO1*1*1*EA", *prices.split()).lines[0].unit_price == 8


def test_ids_that_start_one_element_late_are_read():
    assert only_order("PO1*1*1*EA*1***VN*AB*UP**BP*C").lines[0].item == "VN AB, BP C"


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "empty"),
        (b"sku,price\nA,1\n", "no ISA"),
        (b"%PDF-1.7\x00\xff", "no ISA"),
        (b'// export\n{"event_type": 1}', "line 1, column 1: this is not valid JSON"),
        (b"ISA*00*   *00", "cut short"),
    ],
)
def test_another_kind_of_file_is_refused(tmp_path, raw, cause):
    with pytest.raises(InputError, match=cause):
        read_bytes(tmp_path, raw)


def test_fuzzing_gives_only_clear_errors():
    chance = random.Random(850)
    clean = x12(RICH, order(GOOD, po="P2")) + spelt(segments(RICH), "|", ":", "\n")
    pieces = [*"*~>|\n\r\t \x00\x1dé²-.9", "", "ISA", "ISA*", "~SE*", "~ST*850~", "~GE~", "~PO1~", "~SDQ*~"]
    refused = 0
    for _ in range(3000):
        text = clean[: chance.choice([None, chance.randrange(len(clean))])]
        for _ in range(chance.randint(1, 6)):
            at = chance.randint(0, len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 1, 1, 20]) :]
        try:
            read(text)
        except InputError as error:
            refused += 1
            assert re.fullmatch(r"po\.edi.*: .+\. .+\.", str(error), re.DOTALL)
    assert 0 < refused < 1500
