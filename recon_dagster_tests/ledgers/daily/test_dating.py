"""The date of a table that is compared by key."""

from datetime import date

import pytest

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.ledgers.models import Origin, Side
from recon_dagster.ledgers.readers.keyed.dating import stated_date
from recon_dagster.ledgers.readers.keyed.loading import layout_of
from recon_dagster.ledgers.settings.definition import KeyedDefinition

ROWS = "ISIN,Quantity\nA1,5\nB2,7\n"
NAMES = (
    "o_31.03.2025",
    "held-2025-03-31",
    "20250331",
    "p20250331183000",
    "2025_03_31_run_2025_04_01",
    "03-31-2025",
    "31032025",
    "31-Mar-25",
    "pos 31March2025",
    "March 31, 2025",
    "positions Mar2025",
    "2025-03",
    "0081-202503",
)


def dated(folder, name, text=ROWS):
    (path := folder / f"{name}.csv").write_text(text, "utf-8")
    file = InputFile.at(path, ReadingSettings())
    return stated_date(layout_of(file, Origin(Side.OURS), KeyedDefinition(key=("ISIN",))))


def test_a_date_is_found_in_a_name_a_title_or_a_column(tmp_path):
    found = {name: dated(tmp_path, name) for name in NAMES}
    found["title"] = dated(tmp_path, "2025-04-02", f"Positions as of 31 March 2025\n{ROWS}")
    found["column"] = dated(tmp_path, "2025-04-02", "ISIN,As of\nA1,31/03/2025\nB2,31/03/2025\n")
    assert found == dict.fromkeys(found, date(2025, 3, 31))
    assert [dated(tmp_path, name) for name in ("positions", "depot 4471 v2", "report 2025")] == [None] * 3


@pytest.mark.parametrize("name", ["03-04-2025", "20250101-20250331"])
def test_a_name_with_two_readings_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="could be as of any of"):
        dated(tmp_path, name)
