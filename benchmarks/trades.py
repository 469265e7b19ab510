"""The rules on the labelled e-mails, and `recon check trades` on one e-mail with a long table."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import RECON, Figure, Run, median_run

LABELLED = Path(__file__).parents[1] / "recon_dagster_tests" / "trades" / "emails" / "development"
COPIES = 10
LEGS = 5_000
FIRST_ID = 41_200_000


def measure(scratch: Path) -> Iterator[Figure]:
    few, _ = _score(scratch, 1)
    many, score = _score(scratch, COPIES)
    name = f"read and score {score['emails']:,} e-mails, start-up included"
    yield Figure(name, score["emails"] / many.seconds, "e-mails/s", at_least=100)
    yield Figure("its CPU time", many.cpu_seconds, "s")
    yield Figure("time for ten times the e-mails", many.seconds / few.seconds, "×", at_most=12)
    right = 100 * score["right"] / score["fields"]
    yield Figure("fields right, on the e-mails used in development", right, "%", at_least=95)
    yield Figure("wrong values without a flag", score["unflagged"], "values", at_most=0)
    short, long = _check(scratch, LEGS // 10), _check(scratch, LEGS)
    yield Figure(f"check one e-mail of {LEGS:,} legs against their bookings", long.seconds, "s")
    yield Figure("time for ten times the legs", long.seconds / short.seconds, "×", at_most=12)


def _timed(scratch: Path, *arguments: object) -> tuple[Run, dict]:
    output = scratch / "trades.json"
    run = median_run((*RECON, *arguments, "--json"), output, {"RECON_HOME": str(scratch / "home")})
    return run, json.loads(output.read_bytes())


def _score(scratch: Path, copies: int) -> tuple[Run, dict]:
    folder = scratch / f"emails-{copies}"
    for copy in range(copies):
        shutil.copytree(LABELLED, folder / str(copy))
    return _timed(scratch, "trades", "score", folder)


def _check(scratch: Path, legs: int) -> Run:
    """One PV in a hundred is booked differently."""
    email, booked = scratch / f"{legs}.html", scratch / f"{legs}.csv"
    rows = (f"<tr><td>Coupon<td>{FIRST_ID + leg}<td>({1000 + leg:,}.50)" for leg in range(legs))
    email.write_text(
        "<p>Swaps with Example Water Ltd, OB 27/11/2025.</p>"
        f"<table><tr><th>Leg<th>Murex ID<th>PV (GBP){''.join(rows)}</table>"
    )
    bookings = (
        f"{FIRST_ID + leg},Example Water Limited,GBP,-{1000 + leg + (leg % 100 == 0)}.50,27/11/2025,N\n"
        for leg in range(legs)
    )
    booked.write_text("trade_id,counterparty,currency,pv,valuedate,breakclause\n" + "".join(bookings))
    run, result = _timed(scratch, "check", "trades", email, "--booked", booked)
    assert len(result["extraction"]["items"]) == legs
    assert [finding["kind"] for finding in result["findings"]] == ["pv_mismatch"] * (legs // 100)
    return run
