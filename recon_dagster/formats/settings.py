from typing import Literal

from pydantic import Field

from recon_dagster.core.settings import Section

DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]


class ReadingSettings(Section):
    decimal_mark: DecimalMark | None = Field(None, examples=[","])
    """What 1.234 and 1,234 mean in a file that does not show it anywhere: "." or ","."""
    date_order: DateOrder | None = Field(None, examples=["day-first"])
    """What 03/04/2025 means in a file that does not show it anywhere: "day-first" or "month-first"."""
    sheet: str | None = Field(None, examples=["Data"])
    """The sheet to read when several in one workbook look like the table."""
    settle_seconds: float = Field(2, ge=0)
    """A file in the inbox is taken once it has not changed for this long."""
    max_file_mb: int = Field(4096, gt=0)
    """Larger files are refused."""
    max_memory_file_mb: int = Field(128, gt=0)
    """The limit for a file that is parsed in memory: any but a CSV of dividends or one compared by key."""
    max_unpacked_xlsx_mb: int = Field(512, gt=0)
    """A workbook that unpacks to more is refused."""
    max_rows: int = Field(1_100_000, gt=0)
    """The most rows in a table that is parsed in memory."""
