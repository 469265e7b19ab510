"""Half-copied, empty and wrong files, dropped among every workflow's samples."""

import gzip
import io
import zipfile

import pytest

from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.faults.state import results_in, sample_office, samples_of, state_of

pytestmark = pytest.mark.usefixtures("boond")
every_workflow = pytest.mark.parametrize("workflow", WORKFLOWS)


def word_document():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as package:
        package.writestr("word/document.xml", "<document>Dear all</document>")
    return content.getvalue()


def largest_sample(workflow):
    return max(samples_of(workflow).items(), key=lambda sample: len(sample[1]))


def complaints(office):
    return office.sql(
        "FROM cases WHERE state = 'open' AND (partition_key = '~deliveries' OR kind = 'truncated_order')"
    )


@every_workflow
def test_an_empty_or_wrong_file_is_set_aside_and_its_neighbours_go_on(tmp_path, undisturbed, workflow):
    office = sample_office(tmp_path, [workflow], alone=True)
    name, content = largest_sample(workflow)
    folder, suffix = name.rpartition("/")[0], name.rpartition(".")[2]
    if workflow == "holdings":
        folder = "holdings/dogwood"  # a refused file flags its household, so the neighbours are the others
    wrong = {
        f"empty.{suffix}": b"",
        f"blank.{suffix}": b"\r\n \r\n",
        f"zeros.{suffix}": bytes(4096),
        f"packed.{suffix}": gzip.compress(content, mtime=0),
        f"picture.{suffix}": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)),
        "scan.pdf": b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n<< /Type /Catalog >>\nendobj\n%%EOF\n",
        "letter.docx": word_document(),
        "half.xlsx": word_document()[:60],
        "other.csv": largest_sample("holdings" if workflow in ("dividends", "ledgers") else "dividends")[1],
    }
    for file_name, bytes_ in wrong.items():
        office.drop(f"{folder}/{file_name}", bytes_)
    office.settle()
    refused = {row["file_name"]: row["note"] for row in office.sql("FROM deliveries WHERE state = 'refused'")}
    assert sorted(refused) == sorted(wrong)
    assert all(note.startswith(file_name) and "bug" not in note for file_name, note in refused.items())
    set_aside = [path.read_bytes() for path in (tmp_path / "refused").iterdir() if ".reason" not in path.name]
    assert sorted(set_aside) == sorted(wrong.values())
    assert [case["kind"] for case in office.cases()].count("unreadable_file") == len(wrong)
    results = {row: n for row, n in results_in(state_of(office), workflow).items() if "dogwood" not in row[1]}
    assert results == results_in(undisturbed(workflow), workflow)
    assert office.audit_fault() is None


@every_workflow
def test_half_a_file_waits_then_opens_a_case_and_the_whole_file_mends_it(tmp_path, undisturbed, workflow):
    office = sample_office(tmp_path, [workflow], alone=True)
    name, content = largest_sample(workflow)
    modified = (tmp_path / "inbox" / name).stat().st_mtime
    office.drop(name, content[: len(content) * 2 // 3], modified)
    (tmp_path / "recon.toml").write_text("[reading]\nsettle_seconds = 3600")
    assert office.settle() == []

    office.configure("")  # the copy has broken off for good
    office.settle()
    assert complaints(office)

    office.drop(name, content, modified + 0.5)
    office.settle()
    assert complaints(office) == []
    if workflow == "orders":
        # Answers that went out meanwhile stand, so here the proof is that none went out twice.
        answered = office.column("SELECT po_number FROM order_acknowledgements")
        assert len(answered) == len(set(answered)) > 0
    else:
        assert results_in(state_of(office), workflow) == results_in(undisturbed(workflow), workflow)
    assert office.audit_fault() is None
