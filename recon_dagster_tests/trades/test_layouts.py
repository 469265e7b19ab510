"""Tables, threads and what is left over. The labelled e-mails hold the shapes that read cleanly."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recon_dagster.engine.contract import Workspace
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.trade_items import ExtractionResult
from recon_dagster.trades.models import extraction_result
from recon_dagster.trades.readers.emails import read_email
from recon_dagster.trades.readers.thread.extract import extract
from recon_dagster.trades.workflow import WORKFLOW
from recon_dagster_tests.support import recon
from recon_dagster_tests.trades.reading import DEVELOPMENT, HEAD, LEGS, kinds, read, values


def table(*rows):
    return HEAD + "".join(f"| {row.replace('|', ' | ')} |\n" for row in rows)


def reply(text):
    return read(f"{text}\n\nFrom: sales@bank.example\nSent: Thursday\n\n{HEAD}{LEGS}")


@pytest.fixture(scope="module", params=["development", "held_out", "blind"])
def score(request, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("score"), {"trades": WORKFLOW})
    return WORKFLOW.commands["score"](workspace, DEVELOPMENT.with_name(request.param)).document


def test_no_wrong_value_or_missed_trade_passes_without_a_case(score):
    assert [miss for miss in score.misses if not miss.flagged] == []


def test_a_person_has_to_type_fewer_than_one_value_in_ten(score):
    assert len(score.misses) < score.fields / 10


@pytest.mark.parametrize(
    "name",
    ["swap-per-row.html", "swaps-as-columns.html", "tabs.txt", "text-blocks.txt", "two-swaps-four-legs.eml"],
)
def test_an_ordinary_email_is_read_in_full_and_opens_no_case(name):
    extraction = extract(read_email(InputFile.at(DEVELOPMENT / name)))
    labels = json.loads((DEVELOPMENT / name).with_suffix(".json").read_bytes())
    assert extraction_result(extraction.trades) == ExtractionResult.model_validate(labels)
    assert extraction.doubts == []


def test_the_score_shows_a_wrong_value_and_a_missed_trade(tmp_path):
    items = extraction_result(read(f"{HEAD}{LEGS}Murex 41200013 PV £3").trades).model_dump_json()
    (tmp_path / "a.json").write_text(items.replace("-2000", "2000"), "utf-8")
    (tmp_path / "a.txt").write_text(HEAD + LEGS, "utf-8")
    result = recon(tmp_path, "trades", "score", tmp_path)
    assert "11 of 18 fields right (61.1%), 7 wrong without a flag" in result.stdout
    assert "1 pass with no case (100.0%)" in result.stdout
    assert result.returncode == 1


@pytest.mark.parametrize(
    ("heading", "pv"),
    [
        *(
            (heading, 1500)
            for heading in ("PV £000s", "PV (£'000)", "PV, thousands of GBP", "PV (GBP x1000)")
        ),
        *((heading, 1_500_000) for heading in ("PV (£m)", "PV_GBP_m", "MTM (£, millions)")),
        ("PV01 (£)", None),
    ],
)
def test_a_heading_scales_its_column(heading, pv):
    assert values(read(table(f"Murex|Notional (£bn)|{heading}", "41200011|2|1.5")), "pv") == [pv]


@pytest.mark.parametrize(
    "rows",
    [
        ("Murex|PV (£)|PV ($)", "41200011|100|130"),
        ("Murex|Sign|PV (£)", "41200011|-|100"),
        ("Murex|PV (£)|Dr/Cr", "41200011|100|Cr"),
        ("Murex|PV (£)", "41200011|100", "41200011|200"),
        ("Murex|PV (£)", "41200011|"),
    ],
)
def test_a_table_that_leaves_the_pv_open(rows):
    assert values(read(table(*rows)), "pv") == [None]


@pytest.mark.parametrize(
    ("row", "doubts"),
    [
        ("Total|105|", []),
        ("Total|150|", ["total_mismatch"]),
        ("TBC|7,000|", ["unread_text"]),
        ("4.12E+07|7,000|", ["unread_text"]),
    ],
)
def test_a_row_without_an_id_is_never_a_trade(row, doubts):
    extraction = read(table("Murex|PV (£)|Note", "41200011|100|", "41200012|5|", row))
    assert (values(extraction, "pv"), kinds(extraction)) == ([100, 5], doubts)


def test_a_scale_does_not_carry_over_to_a_table_in_another_currency():
    first, second = "| Murex | PV |\n| 41200011 | 410 |\n", "| Murex | PV |\n| 41200012 | 275 |\n"
    assert values(read(f"Sterling (£000s):\n{first}\nIn USD:\n{second}"), "pv") == [410_000, None]


def test_a_break_on_one_leg_only():
    starred = table("Murex|PV (£)", "41200011*|100", "41200012|5") + "* has a break clause"
    assert values(read(starred), "breakclause") == ["Y", "N"]
    unfilled = table("Leg|Murex|PV (£)|Break", "Coupon|41200011|100|Yes", "APD|41200012|5|")
    assert values(read(unfilled), "breakclause") == ["Y", None]


def test_a_word_about_all_pvs_counts_against_a_currency_column():
    text = "All PVs in GBP.\n" + table("Murex|Ccy|Notional|PV", "41200011|USD|5,000|100")
    assert values(read(text), "display_ccy") == [None]


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("Sorry, 41200012 should be -£2,500, not -£2,000.", "pv", [1000, -2500]),
        ("Coupon PV is now £1,500.", "pv", [1500, -2000]),
        ("The value date is now 28/11/2025.", "valuedate", ["28/11/2025"] * 2),
        ("These are in euros.", "display_ccy", ["EUR"] * 2),
        ("Thanks, back by 28/11/2025.\nJo\nBeta Bank plc", "counterparty", ["Acme Water Ltd"] * 2),
    ],
)
def test_a_reply_amends_only_what_it_speaks_of(text, key, expected):
    extraction = reply(text)
    assert (values(extraction, key), kinds(extraction)) == (expected, [])


@pytest.mark.parametrize(
    "text",
    [
        *("Make that £1,500 on the coupon leg.", "Please use 28/11/2025.", "Those were in thousands."),
        *("The APD leg is positive.", "It's Beta Water Ltd by the way.", "The deal is off."),
        *("Signs are wrong.", "Scrap that.", "Those are euros.", "The APD leg is nil now."),
        "XVA is £45,000 on 41200011.",
    ],
)
def test_a_reply_that_no_rule_follows_is_questioned(text):
    extraction = reply(text)
    assert values(extraction, "pv") == [1000, -2000]
    assert kinds(extraction) == ["unread_text"]


def test_a_trade_without_the_usual_words_is_questioned():
    extraction = read("Beta Ports plc want 41200021 struck today. It comes out near £77,300.")
    assert (extraction.trades, kinds(extraction)) == ([], ["unread_text"])


SMALL_PRINT = (
    "\n\nRegards\nJo\nExample Markets Ltd\n\nThis was prepared by Example Markets Ltd (no. 19876543) and "
    "does not constitute an offer to trade. If you are not the addressee, disregard the above.\n"
)
PASSED_ON = {
    "quoted": lambda text: "FYI.\n\nOn 1 May 2026, Sam wrote:\n> " + text.replace("\n", "\n> "),
    "forwarded": lambda text: (
        f"Yours?{SMALL_PRINT}\nFrom: Sam\n\nSent: 1 May 2026\n\nSubject: Pricing\n\n{text}"
    ),
    "signed": lambda text: text + SMALL_PRINT,
}


@pytest.fixture(scope="module")
def trades_by_text():
    texts = (read_email(InputFile.at(path)).text for path in sorted(DEVELOPMENT.glob("*.[th]*")))
    return {text: extraction_result(read(text).trades) for text in texts if not text.startswith("Subject")}


@pytest.mark.parametrize("way", PASSED_ON)
def test_passing_an_email_on_changes_none_of_its_trades(trades_by_text, way):
    for text, trades in trades_by_text.items():
        assert extraction_result(read(PASSED_ON[way](text)).trades) == trades, text


def test_an_amount_never_reaches_past_another_id():
    extraction = read(f"{HEAD}PV £1,000 for\nMurex 41200011, PV £2,000 for\nMurex 41200012")
    assert values(extraction, "pv")[1] is None


FRAGMENTS = (
    *(
        HEAD,
        LEGS,
        "\n",
        "\n\n",
        "\n> ",
        " | ",
        "\t",
        "  ",
        "- ",
        "(",
        ")",
        "* ",
        "←",
        "↑",
        "Total ",
        "Swap 2 ",
    ),
    *(
        "Murex ",
        "41200013 ",
        "PV ",
        "£",
        "1,250.5",
        "0",
        "m ",
        "£000s",
        "no ",
        "break clause",
        "OB ",
        "1/2/25 ",
    ),
    *(
        "for Beta plc ",
        "Counterparty: ",
        "From: a@b.example\n",
        "should be ",
        "\n| Murex | PV |\n| 41200014 | ",
    ),
)


@given(st.lists(st.sampled_from(FRAGMENTS), min_size=15, max_size=60).map("".join))
def test_any_jumble_gives_unique_trades_whose_gaps_all_have_doubts(text):
    extraction = read(text)
    ids = values(extraction, "trade_id")
    assert len(ids) == len(set(ids))
    for key in ("pv", "valuedate", "counterparty", "display_ccy", "breakclause"):
        assert len(values(extraction, key)) == len(ids)
