from datetime import datetime

import pytest
import xlsxwriter

from recon_dagster_tests.ledgers.files import check, kinds, saved
from recon_dagster_tests.support import recon, recon_json

KEY = ("--key", "Id")


def keyed(folder, ours, theirs, *options):
    return check(folder, ours, theirs, options=(*KEY, *options))


def pairs(result):
    return [(*match["ours"], *match["theirs"]) for match in result["matches"]]


def differences(result, key="differences"):
    return [(*one["key"], one["field"], one["ours"], one["theirs"]) for one in result[key]]


def test_numbers_and_dates_are_compared_by_value(tmp_path):
    ours = "Id,Value,Due,Note\nA,1234.50,2025-03-31,x\nB,7,2025-04-01,y\n"
    theirs = "Stand 31.03.2025\nnote;DUE;id;Value\n\n"
    theirs += "y;01.04.2025;B;7,00\nx;31.03.2025; A ;1.234,5\n;;Total;1.241,5\n"
    result = keyed(tmp_path, ours, theirs)
    assert result["agrees"] and pairs(result) == [(1, 2), (2, 1)]
    changed = keyed(
        tmp_path, ours, theirs.replace("7,00", "8,00").replace("01.04", "02.04").replace("x;", "X;")
    )
    assert differences(changed) == [
        ("A", "Note", "x", "X"),
        ("B", "Value", "7", "8"),
        ("B", "Due", "2025-04-01", "2025-04-02"),
    ]
    assert kinds(changed, "faults") == ["wrong_total"] and changed["matches"][1]["difference"] == "1"


def test_keys_are_text(tmp_path):
    result = keyed(tmp_path, "Id,N\n008,1\nNA,2\nnone,3\n,4\n", "Id,N\n8,1\nNA,2\n-,3\n,4\n")
    assert pairs(result) == [(2, 2)] and result["unmatched"] == {"ours": [1, 3, 4], "theirs": [1, 3, 4]}
    assert [(s["ours"], s["theirs"]) for s in result["suggestions"]] == [([1], [1])]


def test_repeated_keys_are_never_paired_by_position(tmp_path):
    assert keyed(tmp_path, "Id,N\nA,1\nA,2\nB,3\n", "Id,N\nA,2\nC,4\nD,5\n")["unmatched"]["ours"] == [1, 3]
    result = keyed(tmp_path, "Id,N\nA,1\nA,2\nA,2\nB,5\n", "Id,N\nA,2\nA,3\nB,5\nA,2\n")
    assert pairs(result) == [(2, 1), (3, 4), (4, 3)] and not result["differences"]
    assert result["suggestions"] == [{"ours": [1], "theirs": [2], "reason": "the key is repeated"}]


@pytest.mark.parametrize(("tolerance", "beyond"), [("0.01", ["B"]), ("0.02", []), ("0.01%", ["A"])])
def test_a_tolerance_is_exact_and_what_it_allows_is_shown(tmp_path, tolerance, beyond):
    result = keyed(
        tmp_path, "Id,V\nA,1.10\nB,200\n", "Id,V\nA,1.11\nB,200.02\n", "--compare", f"V:{tolerance}"
    )
    assert [one[0] for one in differences(result)] == beyond and result["agrees"] == (not beyond)
    assert len(result["within_tolerance"]) == 2 - len(beyond)


def test_cells_that_only_look_equal_differ(tmp_path):
    figures = "".join(f"{n},{n}.5,x\n" for n in range(20))
    ours, theirs = "a,tbc,007\nb,€5.00,x\nc,,x\n", "a,tba,7\nb,$5.00,x\nc,0,x\n"
    assert differences(keyed(tmp_path, f"Id,V,Code\n{figures}{ours}", f"Id,V,Code\n{figures}{theirs}")) == [
        ("a", "V", "tbc", "tba"),
        ("a", "Code", "007", "7"),
        ("b", "V", "€ 5", "$ 5"),
        ("c", "V", None, "0"),
    ]


def test_columns_of_one_side_are_named_and_asked_about_unless_others_were_chosen(tmp_path):
    ours, theirs = "Id,N,Fee,Blank\nA,1,2,\n", "Id,N\nA,1\n"
    result = keyed(tmp_path, ours, theirs)
    assert result["one_sided_columns"] == {"ours": ["Fee", "Blank"], "theirs": []}
    assert kinds(result) == ["unused_columns"] and "Blank" not in result["questions"][0]["text"]
    assert keyed(tmp_path, ours, theirs, "--compare", "N")["agrees"]
    assert kinds(keyed(tmp_path, "Id,N\n", "Id,N\n"), "faults") == ["nothing_compared"]


def test_a_time_of_day_counts_among_plain_dates_and_in_a_workbook(tmp_path):
    dated = "Id,At\n" + "".join(f"{n},2025-03-14\n" for n in range(20))
    ours = dated + "A,2025-03-14 09:00:00\nB,2025-03-14 00:00\nC,2025-03-14 10:00\n"
    theirs = dated + "A,2025-03-14 17:30:00\nB,2025-03-14\nC,2025-03-14 10:00\n"
    expected = [("A", "At", "2025-03-14 09:00:00", "2025-03-14 17:30:00")]
    assert differences(keyed(tmp_path, ours, theirs)) == expected
    books = [tmp_path / "ours.xlsx", tmp_path / "theirs.xlsx"]
    for path, moment in zip(books, expected[0][2:], strict=True):
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_row(0, 0, ["Id", "At"])
            sheet.write_row(1, 0, ["A", datetime.fromisoformat(moment)])
    assert differences(recon_json(tmp_path, "check", "ledgers", *books, *KEY)) == expected


def test_a_workbook_against_a_csv(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "theirs.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([["Id", "V"], ["008", 0.1 + 0.2], [9, 123456789012.5]]):
            sheet.write_row(number, 0, row)
    (ours,) = saved(tmp_path, "Id,V\n008,0.30\n9,123456789012.50\n")
    assert recon_json(tmp_path, "check", "ledgers", ours, tmp_path / "theirs.xlsx", *KEY)["agrees"]


@pytest.mark.parametrize(
    ("theirs", "options", "said"),
    [
        ("Code,Due\nA,2025-03-04\n", KEY, "there is no column 'Id'. Its columns are 'Code' and 'Due'"),
        ("Id,Due\nA,03/04/2025\n", KEY, "ambiguous"),
        ("Id,Due\nA,2025-03-04\n", (*KEY, "--compare", "Due:-1"), "no tolerance after its colon"),
        ("Id,Due\nA,2025-03-04\n", ("--compare", "Due"), "needs --key"),
    ],
)
def test_mistakes_name_their_cause(tmp_path, theirs, options, said):
    result = recon(tmp_path, "check", "ledgers", *saved(tmp_path, "Id,Due\nA,2025-03-04\n", theirs), *options)
    assert result.returncode == 2 and said in result.stderr


def test_a_row_with_only_its_key_is_not_taken_for_a_title(tmp_path):
    table = "Id,N,Note\nAlder Ltd,1,é\n{}Cedar Ltd,2,y\n"
    theirs = table.format("").replace("é", "e\u0301")
    assert keyed(tmp_path, table.format(""), theirs)["agrees"]
    assert not keyed(tmp_path, table.format("Birch Ltd,,\n"), theirs)["agrees"]


def test_one_key_on_thousands_of_rows_is_paired_copy_for_copy(tmp_path):
    table = "Id,N\n" + "".join(f"A,{number}\n" for number in range(5000))
    result = keyed(tmp_path, table, table.replace("A,7\n", "A,-7\n"))
    assert len(result["matches"]) == 4999 and result["unmatched"] == {"ours": [8], "theirs": [8]}
