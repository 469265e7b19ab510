"""What recon sends to buyers, read by pyx12. It checks the envelopes, their counts and control numbers."""

import io

import pytest

from recon_dagster_tests.orders.edi import GOOD, WRONG_PRICE, WRONG_SKU, order, x12

x12file = pytest.importorskip("pyx12.x12file")


def parsed(text):
    reader, segments, faults = x12file.X12Reader(io.StringIO(text)), [], []
    for segment in reader:
        segments.append(segment)
        faults += reader.pop_errors()
    reader.cleanup()
    return segments, faults + reader.pop_errors()


def values(segments, *elements):
    own = [segment for segment in segments if segment.get_seg_id() == elements[0][:-2]]
    return [tuple(map(segment.get_value, elements)) for segment in own]


@pytest.mark.parametrize(("version", "separator"), [("004010", "*"), ("005010", "|")])
def test_another_parser_reads_the_855_and_the_997(supplier, version, separator):
    sent = x12(order(GOOD, WRONG_SKU, WRONG_PRICE), version=version)
    supplier.drop("orders/po.edi", sent.replace("*", separator))
    supplier.settle()
    cases = {case["kind"]: case["id"] for case in supplier.cases()}
    supplier.decide(cases["SKU_MISMATCH"], "reject")
    supplier.decide(cases["PRICE_MISMATCH"], "change", value="10")
    supplier.settle()
    (text,) = (path.read_text() for path in supplier.home.glob("outbox/855/*"))
    segments, faults = parsed(text)
    assert faults == []
    assert values(segments, "GS01", "GS02", "GS03", "GS08") == [("PR", "SUPPLIER", "BUYER", version)]
    assert values(segments, "BAK02", "BAK03") == [("AC", "P1")]
    assert values(segments, "ACK01", "ACK02") == [("IA", "12"), ("IR", "5"), ("IP", "3")]
    assert values(segments, "CTP03") == [("10",)]
    assert parsed(text.replace(f"CTT{separator}3~\n", ""))[1], "the parser does notice a lost segment"

    (receipt,) = (path.read_text() for path in supplier.home.glob("outbox/997/*"))
    segments, faults = parsed(receipt)
    assert (faults, values(segments, "AK901", "AK904")) == ([], [("A", "1")])
