"""The lookup of counterparties, and the comparison with the booked trades."""

import csv
from dataclasses import replace

import pytest

from recon_dagster.casebook.answers import Answers
from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.trades.models import Entity
from recon_dagster.trades.readers.bookings import BookingsProfile, read_bookings
from recon_dagster.trades.readers.entities import read_entities
from recon_dagster.trades.rules.lookup import Directory
from recon_dagster_tests.trades.reading import HEAD, reviewed

DIRECTORY = Directory(
    [
        Entity("WATER", "Acme Water Limited", ("Acme Utilities Limited",)),
        Entity("FINANCE", "Acme Water Finance plc"),
        Entity("SONS", "Béta & Sons Company Ltd."),
        Entity("TWIN_1", "Twin Ltd"),
        Entity("TWIN_2", "Other Ltd", ("Twin Limited",)),
    ]
)
BOOKED = "trade_id,counterparty,currency,pv,valuedate,breakclause\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.csv").write_text(text, "utf-8")
        return InputFile.at(tmp_path / "a.csv")

    return save


@pytest.mark.parametrize(
    ("name", "entity"),
    [
        ("ACME WATER LTD.", "WATER"),
        ("Acme Utilities Ltd", "WATER"),
        ("Acme Water Ltd (formerly Acme Utilities Ltd)", "WATER"),
        ("Acme Water Finance Public Limited Company", "FINANCE"),
        ("Beta and Sons Co. Limited", "SONS"),
        *((name, None) for name in ("Acme Water plc", "Acme Water", "Acme Water Finance Ltd", "Twin Ltd")),
        ("Acme Water Ltd (formerly Other Ltd)", None),
    ],
)
def test_only_a_unique_exact_name_settles_the_entity(name, entity):
    assert DIRECTORY.match(name) == entity


def test_likeness_only_ranks_suggestions():
    result = reviewed("Swap with Acme Water Finance Ltd.\nMurex 41200011", DIRECTORY)
    assert result.trades[0].legal_entity is None
    assert [code for code, _ in result.open_doubts[-1].options][:2] == ["FINANCE", "WATER"]


def test_a_mistyped_subsidiary_is_suggested_before_its_parent_and_a_legal_form_suggests_nothing():
    assert [e.legal_entity for e in DIRECTORY.suggestions("Acme Water Finanse Ltd")] == ["FINANCE", "WATER"]
    assert DIRECTORY.suggestions("Zed Limited") == []


def test_a_table_lists_former_names(saved):
    file = saved("Legal_Entity;Name;Former_Names\nWATER;Acme Water Ltd;Old Ltd | Older, Jones & Co\n")
    assert read_entities(file, ()) == [Entity("WATER", "Acme Water Ltd", ("Old Ltd", "Older, Jones & Co"))]


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL], ids=["as published", "saved again"])
def test_a_golden_copy(tmp_path, quoting):
    other = "Entity.OtherEntityNames.OtherEntityName.1"
    latin = "Entity.TransliteratedOtherEntityNames.TransliteratedOtherEntityName.1"
    names = (other, f"{other}.type", latin, f"{latin}.type")
    japanese = ("Kamome Gas Co., Ltd.", "ALTERNATIVE_LANGUAGE_LEGAL_NAME")
    rows = [
        ("LEI", "Entity.LegalName", *names, "Entity.EntityStatus", "Registration.RegistrationStatus"),
        ("LEI1", "ACME WATER LIMITED", "Inkwell Ltd", "PREVIOUS_LEGAL_NAME", "", "", "ACTIVE", "ISSUED"),
        ("LEI2", "Acme Water Limited", "", "", "", "", "NULL", "DUPLICATE"),
        (
            "LEI3",
            "Großmühle Süd GmbH",
            "Millers Ltd",
            "TRADING_OR_OPERATING_NAME",
            "",
            "",
            "ACTIVE",
            "LAPSED",
        ),
        ("LEI4", "Acme Water Limited", "", "", "", "", "INACTIVE", "RETIRED"),
        ("LEI5", "Bygone Ltd", "", "", "", "", "INACTIVE", "MERGED"),
        ("LEI6", "鴎瓦斯", *japanese, "Kamome Gasu KK", "AUTO_ASCII_TRANSLITERATED_LEGAL_NAME", "", "ISSUED"),
    ]
    with (tmp_path / "gleif.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, quoting=quoting).writerows(rows)
    wanted = {
        "Acme Water Ltd": "LEI1",
        "Inkwell Ltd": "LEI1",
        "Großmühle Süd GmbH": "LEI3",
        "Millers Ltd": None,
        "Bygone Ltd": None,
        "Kamome Gas Co Ltd": "LEI6",
        "Kamome Gasu K.K.": "LEI6",
    }
    for name, entity in wanted.items():
        assert Directory(read_entities(InputFile.at(tmp_path / "gleif.csv"), [name])).match(name) == entity


def test_a_golden_copy_has_no_size_limit(saved):
    file = saved('"LEI","Entity.LegalName"\n"LEI1","Acme Ltd"\n' + f'"LEI2","{"x" * 1000}"\n' * 1100)
    small = replace(file, settings=ReadingSettings(max_file_mb=1, max_memory_file_mb=1))
    assert read_entities(small, ["Acme Ltd"]) == [Entity("LEI1", "Acme Ltd")]


@pytest.mark.parametrize(
    ("rows", "breaks"),
    [
        ('41200011,ACME WATER LIMITED,gbp,"1,000.01",2025-11-27,No', []),
        ("41200011,WATER,GBP,1000,27/11/2025,", []),
        ("41200011,Acme Utilities Ltd,GBP,1000,27/11/2025,N", []),
        ("41200011,WATER,GBP,5,26/11/2025,N\n41200011,WATER,GBP,1000,27/11/2025,N", []),
        ("41200019,WATER,GBP,1000,27/11/2025,N", ["unknown_trade"]),
        ("41200011,WATER,GBP,1000.02,27/11/2025,N", ["pv_mismatch"]),
        ("41200011,WATER,GBP,,27/11/2025,N", ["pv_mismatch"]),
        (
            "41200011,Acme Water Finance plc,EUR,-1000,04/12/2025,Y",
            [f"{name}_mismatch" for name in ("counterparty", "currency", "pv", "valuedate", "breakclause")],
        ),
    ],
)
def test_each_differing_field_is_a_break(saved, rows, breaks):
    booked = read_bookings(saved(BOOKED + rows), BookingsProfile(), Answers())
    result = reviewed(f"{HEAD}Murex 41200011 PV £1,000", DIRECTORY, booked)
    assert [found.kind for found in result.breaks] == breaks


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ("4.12E+07,A,GBP,1,27/11/2025,N", "not a Murex id"),
        ("41200011,A,GBP,1,27/11/2025,maybe", "not a break clause"),
        ("41200011,A,GBP,1,27/11/2025,N\n41200011,A,GBP,2,27/11/2025,N", "differs from row 2"),
    ],
)
def test_a_faulty_booking_is_named(saved, rows, fault):
    with pytest.raises(InputError, match=fault):
        read_bookings(saved(BOOKED + rows), BookingsProfile(), Answers())
