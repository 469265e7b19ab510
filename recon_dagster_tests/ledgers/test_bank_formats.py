import json
from decimal import Decimal

import pytest

from recon_dagster.core.errors import InputError
from recon_dagster.formats.bank import statement_reader
from recon_dagster.formats.files import InputFile
from recon_dagster_tests.ledgers.files import (
    FORMATS,
    IBAN,
    bai2,
    camt,
    check,
    kinds,
    mt940,
    ofx,
    paid,
    read,
    refusal,
    table,
)
from recon_dagster_tests.support import public_sample, recon_json

PAYMENTS = [paid(3, "250.00", "INV-1001", "Alder Ltd"), paid(4, "-99.95", "BILL-77", "Birch BV")]


def test_the_public_samples_give_their_expected_values(tmp_path):
    def figures(statement):
        return {
            name: Decimal(value) if name in ("opening", "closing", "entry_sum") and value else value
            for name, value in statement.items()
        }

    for sample in json.loads(public_sample("statements", "expected.json").read_text()):
        found = recon_json(tmp_path, "ledgers", "read", public_sample("statements", sample["file"]))
        assert found["format"] == sample["format"]
        for own, expected in zip(found["statements"], sample["statements"], strict=True):
            assert figures({name: own[name] for name in expected}) == figures(expected), sample["file"]


@pytest.mark.parametrize("write", FORMATS)
def test_every_format_gives_the_same_entries(tmp_path, write):
    found = read(tmp_path, write(PAYMENTS))
    assert [(e["date"], e["amount"], e["references"], e["account"]) for e in found["entries"]] == [
        ("2025-03-03", "250", ["INV-1001"], IBAN),
        ("2025-03-04", "-99.95", ["BILL-77"], IBAN),
    ]
    assert found["statements"][-1]["closing"] == "1150.05" and not found["faults"]


@pytest.mark.parametrize("write", FORMATS)
def test_a_file_cut_anywhere_is_refused_or_does_not_add_up(tmp_path, write):
    whole, path = write(PAYMENTS).rstrip("-/\n"), tmp_path / "cut"
    path.write_text(whole)
    reader = statement_reader(InputFile.at(path))
    for length in range(1, len(whole), 3):
        path.write_text(whole[:length])
        try:
            statements = reader(InputFile.at(path))
        except InputError:
            continue
        assert statements[-1].balances_add_up is False or statements[-1].faults, whole[:length]


@pytest.mark.parametrize(
    ("write", "old", "new", "said"),
    [
        (mt940, "0303C250", "0303X250", "line 5"),
        (mt940, ":86:Alder", ":77:Alder", ":77: is no field"),
        (mt940, ":62F:C250304EUR", ":62F:C250304USD", "closes in USD"),
        (mt940, "\n-\n", "\n:61:2503040304C1,00NTRFX\n-\n", "out of order"),
        (mt940, "\n-\n", "\n-\n:61:2503040304C1,00NTRFX\n", "out of order"),
        (camt, "DBIT", "DEBT", "neither CRDT nor DBIT"),
        (camt, '"EUR">250', '"USD">250', "its account in EUR"),
        (camt, "<Document", '<!DOCTYPE d [<!ENTITY a "1">]><Document', "DOCTYPE"),
        (bai2, "BANK,1,250303", "BANK,4,250303", "group's status"),
        (ofx, "<FITID>1", "<FITID>1<CORRECTFITID>7", "corrects an earlier one"),
        (ofx, "<FITID>1", "<CURRENCY><CURRATE>1.1<CURSYM>USD</CURRENCY>", "is in 'USD'"),
        (ofx, "</STMTTRN>\n<STMTTRN>", "", "twice"),
        (ofx, "</STMTTRN>", "", "has STMTTRN twice"),
    ],
)
def test_a_file_that_cannot_be_read_whole_is_refused(tmp_path, write, old, new, said):
    assert old in write(PAYMENTS)
    assert said in refusal(tmp_path, write(PAYMENTS).replace(old, new))


def test_mt940_reversals_new_year_and_structured_narratives(tmp_path):
    text = """:20:A
:25:37040044/532013000
:60F:D241230EUR10,
:61:2412310102RCR5,NTRFNONREF
:86:166?00GUTSCHRIFT?20EREF+E2E-77?21SVWZ+Rechnung 2024-0001234
5?2267 Danke?32Erle GmbH
:61:2502300228RD20,5NINTNONREF
:86:PAID AT 12
:26:37 BY CARD
:62F:C250228EUR5,5
"""
    found = read(tmp_path, text)
    first, second = found["entries"]
    assert (first["date"], first["amount"], first["references"]) == ("2025-01-02", "-5", ["E2E-77"])
    assert (first["counterparty"], first["text"]) == (
        "Erle GmbH",
        "GUTSCHRIFT Rechnung 2024-0001234567 Danke",
    )
    assert (second["value_date"], second["text"]) == ("2025-02-28", "PAID AT 12:26:37 BY CARD")
    assert found["statements"][0]["balances_add_up"]


def test_a_camt_batch_is_one_entry_and_a_pending_one_does_not_count(tmp_path):
    parts = [paid(3, "-60.00", "BILL-701"), paid(3, "-40.00", "BILL-702")]
    details = "".join(
        f"<TxDtls><Refs><EndToEndId>{p.reference}</EndToEndId></Refs>"
        f'<Amt Ccy="EUR">{-p.amount}</Amt></TxDtls>'
        for p in parts
    )
    pending = '<Ntry><Amt Ccy="EUR">7.00</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>PDNG</Sts></Ntry>'
    head, _, tail = camt([paid(4, "-100.00")], more=pending).partition("<TxDtls>")
    result = check(tmp_path, table(parts), head + details + tail.partition("</TxDtls>")[2])
    assert [(m["ours"], m["theirs"]) for m in result["matches"]] == [([1, 2], [1])]
    assert result["set_aside"]["theirs"] == [
        {"item": 2, "reason": "pending", "amount": "-7", "currency": "EUR"}
    ]
    assert result["agrees"]


def test_a_summary_that_the_entries_do_not_bear_out_is_a_fault(tmp_path):
    summary = "<TxsSummry><TtlNtries><NbOfNtries>{}</NbOfNtries><Sum>349.95</Sum></TtlNtries></TxsSummry>"
    assert not read(tmp_path, camt(PAYMENTS, more=summary.format(2)))["faults"]
    assert (
        "states 3 entries, and holds 2"
        in read(tmp_path, camt(PAYMENTS, more=summary.format(3)))["faults"][0]["text"]
    )


@pytest.mark.parametrize(("currency", "amount"), [("JPY", "25000"), ("KWD", "25"), ("USD", "250")])
def test_bai2_amounts_are_in_the_currencys_smallest_unit(tmp_path, currency, amount):
    assert read(tmp_path, bai2(PAYMENTS, currency=currency))["entries"][0]["amount"] == amount


@pytest.mark.parametrize(
    ("write", "old", "new", "kind", "answer"),
    [
        (camt, "BOOK", "FINL", "unknown_status", '[theirs.values.status]\nbooked = ["FINL"]'),
        (camt, "</Stmt>", "<Adj>5</Adj></Stmt>", "unused_columns", '[theirs]\nignore_columns = ["Adj"]'),
        (bai2, "16,495", "16,721", "unknown_direction", '[theirs.values.direction]\ndebit = ["721"]'),
        (ofx, "OTHER", "GIRO", "unknown_status", '[theirs.values.status]\nbooked = ["giro"]'),
        (ofx, "<FITID>1", "<FEE>2<FITID>1", "unused_columns", '[theirs]\nignore_columns = ["FEE"]'),
    ],
)
def test_an_unknown_code_or_tag_is_asked_until_the_definition_says(tmp_path, write, old, new, kind, answer):
    files = table(PAYMENTS), write(PAYMENTS).replace(old, new)
    result = check(tmp_path, *files)
    assert kinds(result) == [kind] and not result["agrees"]
    assert check(tmp_path, *files, definition=answer)["agrees"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("16,195,25000", "16,195,25001", "control total on line 5"), (",2,12/", ",2,13/", "records on line 12")],
)
def test_a_wrong_bai2_trailer_is_a_fault(tmp_path, old, new, said):
    assert said in read(tmp_path, bai2(PAYMENTS).replace(old, new))["faults"][0]["text"]


def test_ofx_with_empty_tags(tmp_path):
    text = ofx(PAYMENTS).replace("<BALAMT>1150.05", "<BALAMT></BALAMT>").replace("<FITID>1", "<NOTE></NOTE>")
    found = read(tmp_path, text)
    assert (found["statements"][0]["closing"], len(found["entries"]), found["questions"]) == (None, 2, [])
