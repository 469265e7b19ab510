"""These messages are written from the standard. No real one is public."""

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster_tests.dividends.files import answer, asked, brief, checked, deliver, leg

BOOKS = [leg(ISIN="US0000000011")]
PAID = ":19B::PSTA//USD850,\n:19B::GRSS//USD1000,\n:19B::TAXR//USD150,00"


def message(reference="M1", function="NEWM", amounts=PAID, direction="CRED", kind="566"):
    return f"""{{1:F01EXAMGB2LAXXX0000000000}}{{2:I{kind}SAMPUS33XXXXN}}{{4:
:16R:GENL
:20C::CORP//CA-5512
:20C::SEME//{reference}
:23G:{function}
:22F::CAEV//DVCA
:16S:GENL
:16R:USECU
:97A::SAFE//A1
:35B:ISIN US0000000011
EXAMPLE ORCHARDS INC
:93B::CONB//UNIT/1000,
:16S:USECU
:16R:CACONF
:13A::CAON//001
:22F::CAOP//CASH
:16R:CASHMOVE
:22H::CRDB//{direction}
{amounts}
:98A::POST//20250314
:98A::VALU//20250314
:92A::TAXR//15,
:16S:CASHMOVE
:16S:CACONF
-}}
""".replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("files", "net", "questions"),
    [
        ([message("N1", kind="564") + message() + message(function="NEWM/DUPL")], None, []),
        ([message(), message("M2", "NEWM/DUPL")], None, []),
        ([message() + message("M2")], "1700", []),
        ([message(), message("M2", "REVR", direction="DEBT")], "0", []),
        ([message(), message("M2", amounts=":19B::PSTA//USD20,\n:19B::TXRC//USD20,")], "870", []),
        ([message(amounts=PAID.replace("PSTA//USD850", "PSTA//EUR780"))], None, []),
        ([message(amounts=f"{PAID}\n:19B::PENF//USD5,")], None, ["unused_columns"]),
        ([message(function="ADDB")], None, ["unknown_status"]),
        ([message(amounts=f"{PAID}\n:22H::CONT//CONT")], None, ["unknown_status"]),
        ([message(amounts=f"{PAID}\n:95P::BENM//OTHRUS33")], None, ["unused_columns"]),
        ([message() + "{2:I900SAMPUS33XXXXN}{4:\n:20:X1\n:32A:250314USD5,\n-}"], None, ["unknown_type"]),
    ],
    ids=range(11),
)
def test_confirmations_are_movements(tmp_path, files, net, questions):
    result = checked(tmp_path, BOOKS, *files)
    expected = [("amount_mismatch", "major", "850", net)] if net else []
    assert (brief(result), asked(result), result["agrees"]) == (expected, questions, not (net or questions))


def test_a_notice_is_no_cash(tmp_path):
    assert brief(checked(tmp_path, BOOKS, message(kind="564"))) == [("missing_record", "major", "850", None)]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (message()[:-60], "line 17: the sequence CASHMOVE never ends"),
        (message(amounts=":19B::PSTA//USD850.00"), "line 19: 'USD850.00' is not an amount"),
        (message(amounts=":19B::GRSS//USD850,"), "lacks its posted amount"),
    ],
    ids=range(3),
)
def test_a_broken_message_is_refused_by_its_line(tmp_path, content, problem):
    with pytest.raises(ReconError, match=problem):
        checked(tmp_path, BOOKS, content)


def test_a_payment_in_a_message_and_in_a_table_is_one_question_for_the_pair(office):
    table = "Date;Type;ISIN;Account;Currency;Amount\n"
    table += "2025-03-14;Dividend;US0000000011;A1;USD;1000\n2025-03-14;Tax;US0000000011;A1;USD;-150\n"
    deliver(office, BOOKS, table)
    deliver(office, custody=message(), name="confirmation.fin")
    assert answer(office, "two_sources", "same") == []
