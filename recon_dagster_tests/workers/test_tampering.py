"""One change that a careful person would care about never passes. Harmless changes never matter."""

import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.workers.models import Remembered
from recon_dagster.workers.models.boond import Snapshot
from recon_dagster.workers.readers.profiles import Given
from recon_dagster.workers.readers.statements import read_statements
from recon_dagster.workers.rules.projects import judge_project
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster_tests.workers.support import PERIOD
from recon_dagster_tests.workers.test_rules import PROJECT, consultant

TEAM = (("Zoé Orme", 20, 500), ("Anselme Cormier", 18, 600), ("Léa Pin", 7, 450))
SNAPSHOT = Snapshot(PROJECT, [consultant(*own, id_=str(n)) for n, own in enumerate(TEAM)])
ROWS = [
    {"Project": "Atlas", "Month": PERIOD, "Worker": name, "Days": str(days), "Rate": str(rate)}
    | {"Cost": str(days * rate), "Currency": "EUR", "Status": "Approved", "Comment": ""}
    for name, days, rate in TEAM
]
IN_A_MAIL = ("Worker", "Days", "Cost", "Currency")
OTHERS = {
    "Project": ["Borée"],
    "Month": ["2025-09", "2024-10"],
    "Worker": ["Zoé Saule", "Anselme Pin"],
    "Currency": ["USD", "CHF"],
    "Status": ["Disputed", "Rejected", "Queried", ""],
}

# A sentence is any of the words that a harmless one has, and one that none has.
sentences = st.builds(
    lambda usual, odd, at: " ".join([*usual[:at], odd, *usual[at:]]),
    st.lists(
        st.sampled_from(["please", "invoice", "the", "days", "merci", "de", "facturer", "Thanks"]), max_size=5
    ),
    st.sampled_from(["not", "pas", "later", "half", "September", "if", "sauf", "2", "10%", "unless", "rien"]),
    st.integers(0, 5),
)


def as_table(rows, separator=";"):
    return [separator.join(rows[0]), *(separator.join(row.values()) for row in rows)]


def as_mail(rows, gap="   "):
    return [
        "- Atlas",
        *(gap.join([r["Worker"], f"{r['Days']}j", f"{r['Cost']} {r['Currency']}"]) for r in rows),
    ]


def verdicts(lines, suffix):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"statement{suffix}")
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        try:
            statements = read_statements(InputFile.at(path), Given(PERIOD), WorkersSettings())
        except InputError:
            return ["refused"]
    snapshots = (SNAPSHOT if own.project.lower() == "atlas" else Snapshot() for own in statements)
    return [
        judge_project(*pair, WorkersSettings(), Remembered()).status
        for pair in zip(statements, snapshots, strict=True)
    ]


@given(st.data(), st.booleans())
def test_a_tampered_statement_never_passes(data, is_mail):
    rows, added = [dict(row) for row in ROWS], []
    row = data.draw(st.sampled_from(rows))
    change = data.draw(
        st.sampled_from([*(IN_A_MAIL if is_mail else row), "drop", "repeat", "sentence", "column"])
    )
    if change in OTHERS:
        row[change] = data.draw(st.sampled_from(OTHERS[change]))
    elif change in ("Days", "Rate", "Cost"):
        row[change] = data.draw(st.sampled_from(["-{}", "{}1", "{}.5", "{} (est.)"])).format(row[change])
    elif change == "drop":
        rows.remove(row)
    elif change == "repeat":
        rows.append(row)
    elif change == "sentence" or is_mail:
        added = [data.draw(sentences)]
    else:
        heading = "Comment" if change == "Comment" else data.draw(st.sampled_from(["Bonus", "Hold", ""]))
        rows = [own | {heading: data.draw(sentences) if own is row else ""} for own in rows]
    lines = ["Hello,", *as_mail(rows), "Regards,", "Odile"] if is_mail else as_table(rows)
    at = data.draw(st.integers(0, len(lines)))
    assert set(verdicts([*lines[:at], *added, *lines[at:]], ".txt" if is_mail else ".csv")) != {"passed"}


@given(st.data(), st.booleans())
def test_harmless_changes_change_nothing(data, is_mail):
    def one_of(*choices):
        return data.draw(st.sampled_from(choices))

    columns, spelt = data.draw(st.permutations(list(ROWS[0]))), one_of(str, str.upper, str.lower)
    rows = []
    for row in data.draw(st.permutations(ROWS)):
        name = spelt(" ".join(data.draw(st.permutations(row["Worker"].split()))))
        own = row | {
            "Worker": name,
            "Status": spelt(one_of("Approved", "Validé")),
            "Comment": one_of("", "RAS"),
        }
        own["Cost"] = one_of("{}", "{}.00").format(row["Cost"])
        rows.append({spelt(column) if not is_mail else column: own[column] for column in columns})
    above = one_of("", "Bonjour à tous,", "Hi Tom, please find below the days for October.", "Relevé 10/2025")
    below = one_of("", "Merci d'avance", "Kind regards\nOdile Marchetti\nAccounts Payable\n+44 20 7946 0000")
    if is_mail:
        assert verdicts([above, *as_mail(rows, one_of("  ", "\t", " | ", " ; ")), below], ".txt") == [
            "passed"
        ]
    else:
        assert verdicts([above, *as_table(rows, one_of(";", ",", "\t"))], ".csv") == ["passed"]
