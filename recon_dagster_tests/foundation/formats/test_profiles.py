from datetime import date
from decimal import Decimal

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import profile_recognised, read_with_profile
from recon_dagster.formats.tables.grids import read_grids
from recon_dagster.formats.tables.profiles import Profile, read_profiles
from recon_dagster.formats.tables.reading import Field

FIELDS = (Field("isin"), Field("currency"), Field("net", "number", required=True), Field("day", "date"))


class Payments(Profile):
    FIELDS = tuple(field.name for field in FIELDS)
    MEANINGS = {"status": ("paid", "unpaid")}  # noqa: RUF012


def profile(tmp_path, toml):
    (tmp_path / "north.toml").write_text(toml, "utf-8")
    return read_profiles(Payments, tmp_path.glob("*.toml"))["north"]


def read(tmp_path, toml, content):
    (tmp_path / "f.csv").write_text(content, "utf-8")
    sheet, unused = read_with_profile(InputFile.at(tmp_path / "f.csv"), FIELDS, profile(tmp_path, toml))
    return [[record.values.get(field.name) for field in FIELDS] for record in sheet.records], unused


def test_positions_constants_formulas_and_patterns(tmp_path):
    toml = r"""
        ignore_columns = ["Desk*"]
        [columns]
        isin = "Text"
        day = "Text"
        currency = "'EUR'"
        net = "#2 - abs([#3])"
        [patterns]
        isin = '\((\w{12})\)'
        day = 'paid (\S+)'
    """
    content = (
        'Text;Sum;Sum;;Desk 2;Hold;Empty\nA (XS0000000001) paid 14.03.2025;"1.000,50";-0,5;x;y;z;\nB;2;;;;;\n'
    )
    assert read(tmp_path, toml, content) == (
        [["XS0000000001", "EUR", Decimal(1000), date(2025, 3, 14)], [None, "EUR", Decimal(2), None]],
        ["#4", "Hold"],
    )


@pytest.mark.parametrize(
    "content",
    [
        "Fees,Header,Net\nFees,Data,9\nCash,Header,Net\nCash,Data,1\nCash,Data,2\nTrades,Data,7\n",
        "Fees\nNet,Day\n9,\n\nCash\nNet,Day\n1,\n\n2,\nTrades\nNet,Day\n7,\n",
    ],
)
def test_a_section_is_named_by_its_rows_or_its_title(tmp_path, content):
    assert [row[2] for row in read(tmp_path, 'section = "cash"', content)[0]] == [1, 2]
    with pytest.raises(ReconError, match="no section 'Bonds'"):
        read(tmp_path, 'section = "Bonds"', content)


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ('colums = "x"', "colums: there is no such setting"),
        ('[columns]\nnett = "x"', "nett is not a field"),
        ("[columns]\ncurrency = \"'EUT'\"", "'EUT' is not a currency"),
        ('[values.state]\npaid = ["x"]', "state is not a field"),
        ('[values.status]\npayed = ["x"]', "payed is not a meaning"),
        ('[values.status]\npaid = ["x"]\nunpaid = ["X"]', "'x' two meanings"),
        ("[patterns]\nisin = 'x'", "needs one group"),
        ("[patterns]\nisin = '('", "not a regular expression"),
        ('[columns]\nnet = "Sum paid"', "takes net from 'Sum paid', which the file lacks"),
        ('[columns]\nnet = "Twice"', "two columns are named 'Twice'"),
    ],
)
def test_a_mistake_in_a_profile_is_named(tmp_path, toml, named):
    with pytest.raises(ReconError, match=named):
        read(tmp_path, toml, "Day,Twice,Twice\n,1,2\n")


def test_the_fullest_entry_gives_a_value_its_meaning(tmp_path):
    north = profile(tmp_path, '[values.status]\npaid = ["Settled*", "*x"]\nunpaid = ["Settled? No*", "y*"]')
    values = ("SETTLED  late", "settled? not yet", "Unsettled", "yx")
    assert [north.meaning("status", value) for value in values] == ["paid", "unpaid", None, None]


def test_a_profile_is_recognised_by_its_headings(tmp_path):
    (tmp_path / "f.csv").write_text("Payments\nDEPOT;Brutto;Netto\n")
    lists = {"few": ("Depot",), "more": ("depot", "Netto"), "other": ("Depot", "Brutto", "Saldo"), "none": ()}
    profiles = {name: Payments(headings=headings) for name, headings in lists.items()}
    assert profile_recognised(profiles, read_grids(InputFile.at(tmp_path / "f.csv"))) == "more"


def test_a_misspelt_currency_in_the_settings_is_named(office):
    office.configure("[dividends]\ntolerances = { JYP = 1 }")
    with pytest.raises(ReconError, match="'JYP' is not a currency"):
        office.workspace.validate()
