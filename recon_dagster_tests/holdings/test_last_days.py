"""A matured bond or an expired option is flagged, however its last day is written. Other dates are not."""

import pytest

from recon_dagster_tests.holdings.conftest import verdicts
from recon_dagster_tests.holdings.test_contradictions import BOND, OPTION, OTHER, table


def ended(checked, *rows):
    result = checked(table(*rows))
    assert not result.asked
    return [flag["finding"].rpartition(" ")[2].rstrip(".") for flag in result.flags("temporal")]


@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("US TREASURY NOTE 2.125% DUE 05/15/25", "2025-05-15"),
        ("T 2 1/8 05/15/25", "2025-05-15"),
        ("US Treasury Bill 03/20/2025", "2025-03-20"),
        ("Oak 2.125%05/15/24", "2024-05-15"),
        ("Oak 2.125 2025-05-15", "2025-05-15"),
        ("Oak 2.125% 15.05.2025", "2025-05-15"),
        ("Oak 2.125% 15MAY25", "2025-05-15"),
        ("Oak FRN May 15 2025", "2025-05-15"),
        ("Oak Bank CD 4.5% due Mar 2025", "2025-03-31"),
        ("Treasury 4.25% 2024", "2024-12-31"),
        ("Oak 5% DUE 05/15/25 DTD 05/15/15", "2025-05-15"),
        ("Oak 5% 02/15/2022", "2022-02-15"),
        ("Oak 6% Senior Notes 2024", "2024-12-31"),
        ("Oak 6% Sub Debentures 05/15/24", "2024-05-15"),
        ("Oak 1.75% 17/24", "2024-12-31"),
        ("Oak 1.75% 2017-2024 EMTN", "2024-12-31"),
        ("Perpetual Ltd 8% 03/15/24", "2024-03-15"),
        ("Oak 8% 03/15/24 Perpetual", None),
        ("Oak Perp 8% 03/15/2024", None),
        ("Oak 6% Notes Series 2024", None),
        ("Oak 6% Notes callable 2024", None),
        ("Oak 1.75% 17/27", None),
        ("Oak 1.75% 11/24", None),
        ("Oak 5% 2023/24 Series A", None),
        ("Oak 5% 2005-23", None),
        ("Oak 5% 06/25/25", None),
        ("Oak 5% 01/12/25", None),
        ("Oak 5% 05/15/75", None),
        ("Oak 4.678% 07/01/14", None),
        ("Oak 5% 05/15/2024 due 05/15/2034", None),
        ("Oak notes 2035 5% 05/15/24", None),
        ("Oak 5% DTD 05/15/24", None),
        ("Oak 5% perpetual callable 05/15/25", None),
        ("Oak 5% call 100% 05/15/25", None),
        ("Oak County 5% 2024 Series A", None),
        ("Series I Savings Bond 05/01/2024", None),
        ("Oak Bank CD 01/13/2023", None),
    ],
)
def test_a_bonds_name(checked, name, last):
    assert ended(checked, BOND | {"name": name, "acquired": "2023-01-10"}) == [last] * bool(last)


@pytest.mark.parametrize(
    ("row", "last"),
    [
        (OPTION | {"symbol": "OAK 03/21/2025 90.00 C"}, "2025-03-21"),
        (OPTION | {"symbol": "OAK 21MAR25 90 C"}, "2025-03-21"),
        (OPTION | {"symbol": "OAK Mar 21 '25 $2050 Call"}, "2025-03-21"),
        (OPTION | {"symbol": "OAK Mar21'25 120 Call"}, "2025-03-21"),
        (OPTION | {"symbol": "OAK Mar 2025 300 Put"}, "2025-03-31"),
        (OPTION | {"symbol": "OAK 300 Put Mar'25"}, "2025-03-31"),
        (OPTION | {"symbol": "OAK Jun 2025 300 Put"}, None),
        (OPTION | {"symbol": "OAK Jan16'26 20 Call"}, None),
        (OPTION | {"symbol": "OAK 500 Dec 2000 Put"}, None),
        (BOND | {"name": "Oak 5 13/16"}, None),
        (OPTION | {"symbol": "OAK JAN 26 12 C"}, None),
        (OPTION | {"symbol": "OAK 12 Jan 16 2026 Call"}, None),
        (OPTION | {"symbol": "OAK", "name": "Grant 7 of 03/15/2021"}, None),
        (BOND | {"name": "OAK INDUSTRIES 5.25% 05/15/20"}, None),
        (BOND | {"asset_type": "cash", "name": "Treasury Bill 03/20/25"}, "2025-03-20"),
        (BOND | {"asset_type": "cash", "name": "Savings 4% 03/20/25"}, None),
    ],
)
def test_options_cash_and_a_name_cut_short(checked, row, last):
    assert ended(checked, row) == [last] * bool(last)


@pytest.mark.parametrize(
    ("heading", "cell", "last"),
    [
        ("Maturity Date", "2024-05-15", "2024-05-15"),
        ("Maturity Date", "45427", "2024-05-15"),
        ("Maturity", "05/15/24", "2024-05-15"),
        ("Expiration", "20240515", "2024-05-15"),
        ("Maturity Date", "2034-05-15", None),
        ("Maturity Date", "05/15/75", None),
        ("Maturity Date", "1900-01-01", None),
        ("Maturity Date", "Perpetual", None),
        ("Maturity Date", "2024-05-15T00:00:00", "2024-05-15"),
        ("Maturity", "May-24", "2024-05-31"),
        ("Maturity", "May-30", None),
        ("Maturity Date", "Open-ended", None),
        ("Maturity Date", "N/A", None),
        ("Maturity Date", "00/00/0000", None),
        ("Maturity Date", "12/31/9999", None),
        ("Maturity Bucket", "1-3 years", None),
        ("Maturity", "10Y+", None),
        ("Maturity Value", "45000", None),
        ("Maturity Value", "$45 000.00", None),
    ],
)
def test_a_column(checked, heading, cell, last):
    assert ended(checked, OTHER, BOND | {"name": "Oak note", heading: cell}) == [last] * bool(last)


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Maturity Date", "MATURED"),
        ("Maturity Date", "Called 05/15/2024"),
        ("Maturity Date", "2034-05-15 (in default)"),
        ("Maturity Date", "2024-02-31"),
        ("Expiration", "lapsed"),
        ("Maturity (days)", "-30"),
    ],
)
def test_a_cell_that_is_no_date_is_asked_about(checked, heading, cell):
    result = checked(table(OTHER, BOND | {"name": "Oak note", heading: cell}))
    assert result.asked == ["unread_text"]
    assert f"{heading}: {cell}" in result.questions[0].parts


@pytest.mark.parametrize(
    ("as_of", "beside", "cell", "last"),
    [
        ("2025-06-30", "11/15/2030", "02/10/2025", "2025-02-10"),
        ("06/30/2025", "", "02/10/2025", "2025-02-10"),
        ("30/06/2025", "", "10/02/25", "2025-02-10"),
        ("06/30/2025", "15/11/2030", "02/10/2025", None),
        ("2025-06-30", "", "02/10/2025", None),
    ],
)
def test_a_column_is_read_in_the_files_own_order(checked, as_of, beside, cell, last):
    rows = OTHER | {"Maturity": beside}, BOND | {"name": "Oak note", "Maturity": cell}
    assert ended(checked, *(row | {"as_of": as_of} for row in rows)) == [last] * bool(last)


def test_a_titles_date_shows_the_order(checked):
    result = checked("Positions as of 06/30/2025\nName,Market Value,Maturity\nOak note,600,02/10/2025\n")
    assert "2025-02-10" in result.flags("temporal")[0]["finding"]


def test_a_stored_column_flags_only_its_own_household(office):
    ash = BOND | {"household": "Ash", "name": "Oak note", "Maturity": "2024-05-15"}
    office.drop("holdings/firm.csv", table(ash, {"household": "Yew", "account": "Y1"}))
    office.drop("holdings/reported.csv", "household,reported_value\nAsh,600\nYew,600\n")
    assert verdicts(office) == {"Ash": "FLAGS", "Yew": "CLEAN"}
