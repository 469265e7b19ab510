"""The ways in which the stand-in can be told to misbehave."""

from enum import StrEnum


class Fault(StrEnum):
    RATE_LIMIT = "429"  # each distinct request is refused once
    RETRY_AFTER = "429-retry-after"  # likewise, with the header
    FLAKY = "503"  # likewise
    DOWN = "500"  # always
    FIREWALL = "html-403"
    ROW_SHIFT = "row-shift"  # later pages repeat a row of the page before, and lose one
    KEYWORDS_IGNORED = "keywords-ignored"
    NO_BULK_PRICES = "no-bulk-prices"
    NO_BULK_TIMES = "no-bulk-times"  # this user may not read /times
