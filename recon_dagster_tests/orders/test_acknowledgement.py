from datetime import datetime
from decimal import Decimal

import pytest

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.x12.writing import write_997
from recon_dagster.orders.readers import read_orders
from recon_dagster.orders.rules.disposition import LineAnswer, LineCode
from recon_dagster.orders.views.acknowledgement import write_855
from recon_dagster_tests.orders.edi import GOOD, WRONG_PRICE, WRONG_SKU, only_order, order, read, x12
from recon_dagster_tests.support import public_sample

NOON = datetime.fromisoformat("2025-03-04 12:00")


def accepted(found):
    answers = [LineAnswer(LineCode.ACCEPTED, line.quantity, line.uom) for line in found.lines]
    text = write_855(found, answers, 7, NOON, replaces=False)
    content = read(text)
    assert (content.problems, [other.type for _, other in content.other_sets()]) == ([], ["855"])
    assert text[3] == text[103] and text[106:].lstrip().startswith("GS")
    return text


def test_an_855_accepts_changes_and_rejects():
    answers = [
        LineAnswer(LineCode.ACCEPTED, Decimal(12), "EA"),
        LineAnswer(LineCode.REJECTED, Decimal(5), "EA"),
        LineAnswer(LineCode.PRICE_CHANGED, Decimal(3), "EA", Decimal("10.00")),
    ]
    assert write_855(only_order(GOOD, WRONG_SKU, WRONG_PRICE), answers, 7, NOON, replaces=False).split(
        "~\n"
    ) == [
        "ISA*00*          *00*          *ZZ*SUPPLIER       *ZZ*BUYER          *250304*1200*U*00401"
        "*000000007*0*P*>",
        "GS*PR*SUPPLIER*BUYER*20250304*1200*7*X*004010",
        "ST*855*0007",
        "BAK*00*AC*P1*20250303",
        *(GOOD, "ACK*IA*12*EA"),
        *(WRONG_SKU, "ACK*IR*5*EA"),
        *(WRONG_PRICE, "CTP**NET*10*3*EA", "ACK*IP*3*EA"),
        *("CTT*3", "SE*11*0007", "GE*1*7", "IEA*1*000000007", ""),
    ]


@pytest.mark.parametrize(
    ("version", "expected"), [("003010", "*BUYER*250304*1200*7*X*003010"), ("005010", "*1200*^*00501*")]
)
def test_it_is_in_the_buyers_version(version, expected):
    assert expected in accepted(read(x12(order(GOOD), version=version)).orders[0])


def test_a_changed_quantity_is_stated_for_a_line_without_a_unit():
    answer = LineAnswer(LineCode.QUANTITY_CHANGED, Decimal(12), None)
    assert "ACK*IQ*12*UN~" in write_855(only_order("PO1*1*7"), [answer], 7, NOON, replaces=False)


def test_no_separator_occurs_in_a_value():
    text = x12(order(GOOD)).replace("*", "§").replace("MUG", "M*G>1")
    assert "PO1|1|12|EA|4||VN|M*G>1~" in accepted(read(text).orders[0])


def test_the_answer_to_each_public_order_reads_back():
    for path in public_sample("orders").glob("850*"):
        for found in read_orders(InputFile.at(path)).orders:
            assert accepted(found).count("\nACK*IA") == len(found.lines)


@pytest.mark.parametrize(
    ("line", "uom", "expected"),
    [
        ("PO1*1*24*EA*200*HP", "EA", "CTP**NET*250*24*EA****HP"),
        ("PO1*1*24*EA*20*PD", "EA", "CTP**NET*30*24*EA****PD"),
        ("PO1*1*24*DZ*2*PD", "DZ", "CTP**NET*2.5*24*DZ****PD"),
        ("PO1*1*24*EA*200*HP", "CA", "CTP**NET*2.5*24*CA****UM"),
    ],
)
def test_a_changed_price_keeps_the_buyers_basis(line, uom, expected):
    answer = LineAnswer(LineCode.CHANGED, Decimal(24), uom, Decimal("2.50"))
    assert f"{line}~\n{expected}~" in write_855(only_order(line), [answer], 7, NOON, replaces=False)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("SE*5*0001", "SE*9*0007", "AK5*E*3*4 AK5*A AK9*E*2*2*2"),
        ("GE*2*1", "GE*3*2", "AK5*A AK5*A AK9*E*3*2*2*4*5"),
        ("SE*5*0002~\nGE*2*1~\n", "", "AK5*A AK5*R*2 AK9*P*2*2*1*3"),
    ],
)
def test_a_997_says_what_is_wrong_with_the_envelope(old, new, expected):
    (group,) = read(x12(order(GOOD), order(GOOD, po="P2")).replace(old, new)).groups
    text = write_997(group, 7, NOON)
    assert [s for s in text.split("~\n") if s.startswith(("AK5", "AK9"))] == expected.split()
    assert read(text).problems == []
