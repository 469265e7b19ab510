"""One export for many households."""

import pytest

from recon_dagster.core.errors import InputError, ReconError
from recon_dagster_tests.holdings.conftest import answer, verdicts, write_reference

ROWS = {"Ash": "Ash,A1,OAK,3,60,50,Core", "ASH": "ASH,A2,ELM,4,40,39,Core", "Yew": "Yew,Y1,OAK,1,20,19,Core"}


def export(*rows):
    return "\n".join(["Household,Account,Symbol,Quantity,Value,Cost,Sleeve", *rows, ""])


def by_account(*rows):
    return "\n".join(line.partition(",")[2] for line in export(*rows).split("\n"))


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS.values(), "Total,,,,120,,"],
        [
            ROWS["Ash"],
            ROWS["ASH"],
            "Ash Total,,,,100,,",
            ROWS["Yew"],
            "Yew Total,,,,20,,",
            "Grand Total,,,,120,,",
        ],
        [ROWS["Ash"], ROWS["ASH"], "Ash,,Total,,100,,", ROWS["Yew"], ",,Total,,20,,"],
    ],
)
def test_the_check_gives_a_report_for_each_household(checked, rows):
    result = checked(export(*rows))
    found = [
        (h["household"], h["reconciliation"]["holdings_total"], h["verdict"]) for h in result["households"]
    ]
    assert found == [("Ash", "100.00", "CLEAN"), ("Yew", "20.00", "CLEAN")]
    assert result.text.count("# Data sanity") == 2


def test_mixed_currencies_block_their_own_household_alone(checked):
    rows = (f"{row},{code}" for row, code in zip(ROWS.values(), ("USD", "EUR", "EUR"), strict=True))
    result = checked(export(*rows).replace("Sleeve", "Sleeve,Currency"))
    assert [h["verdict"] for h in result["households"]] == ["BLOCKING", "FLAGS"]


def test_a_reported_value_needs_its_household_chosen(checked):
    assert checked(export(*ROWS.values()), reported="20", household="yew")["verdict"] == "CLEAN"
    with pytest.raises(ReconError, match="Choose Ash and Yew"):
        checked(export(*ROWS.values()), reported="120")


@pytest.mark.parametrize(
    ("last", "message"),
    [("Total,,,,125,,", "add up to 120.00"), (",,FIR,1,5,5,Core", "row 5: a row names neither")],
)
def test_an_export_that_cannot_be_shared_out_is_refused(checked, last, message):
    with pytest.raises(InputError, match=message):
        checked(export(*ROWS.values(), last))


def test_households_match_their_folders_in_any_letter_case(office):
    office.drop("holdings/ash/value.txt", "100")
    office.drop("holdings/firm.csv", export(*ROWS.values()))
    assert verdicts(office) == {"ash": "CLEAN", "Yew": "FLAGS"}
    office.drop("holdings/YEW/value.txt", "20")
    assert verdicts(office) == {"ash": "CLEAN", "Yew": "CLEAN"}


def test_accounts_are_shared_out_by_the_list_and_an_unlisted_one_is_asked_about(office):
    write_reference(office, "households.csv", "account,household\na1,Ash\nY1,Yew\n")
    office.drop("holdings/firm.csv", by_account(*ROWS.values(), ",Total,,,120,,").replace("Core", ""))
    office.drop("holdings/tags.csv", "symbol,sleeve\nOAK,Core\nELM,Core\n")
    assert verdicts(office) == {"Ash": "FLAGS", "Yew": "FLAGS"}
    answer(office, "unknown_account", "ash")
    assert verdicts(office, "holdings_total") == {"Ash": 100, "Yew": 20}
    assert set(verdicts(office).values()) == {"CLEAN"}


def test_a_broken_list_stops_the_run_and_refuses_no_delivery(office):
    office.drop("holdings/firm.csv", export(*ROWS.values()))
    office.settle()
    write_reference(office, "households.csv", "account,household\nA1,Ash\nA1,Yew\n")
    with pytest.raises(ReconError, match="two households"):
        office.settle()
    assert office.column("SELECT state FROM deliveries") == ["loaded"]


def test_a_file_in_another_households_folder_is_asked_about(office):
    office.drop("holdings/ash/export.csv", export(ROWS["Yew"]))
    assert verdicts(office) == {"ash": "BLOCKING"}
    answer(office, "other_household", "other")
    assert verdicts(office, "holdings_total") == {"Yew": 20}


def test_a_household_that_the_next_export_lacks_or_that_is_refused_is_flagged(office):
    office.drop("holdings/june.csv", export(*ROWS.values(), "Total,,,,120,,"))
    assert set(verdicts(office).values()) == {"CLEAN"}
    office.drop("holdings/july.csv", export(ROWS["Ash"], ROWS["ASH"], "Total,,,,100,,"))
    assert verdicts(office) == {"Ash": "CLEAN", "Yew": "FLAGS"}
    office.drop("holdings/august.csv", export("Ash,A1,OAK,3,abc,50,Core"))
    assert verdicts(office)["Ash"] == "FLAGS"
