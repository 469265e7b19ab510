"""Input past the default limits, given to the real command in a process with little memory and time."""

import io
import resource
import zipfile

import pytest
import xlsxwriter

from recon_dagster.formats.files import MEGABYTE
from recon_dagster_tests.faults import processes
from recon_dagster_tests.faults.state import SAMPLES

pytestmark = pytest.mark.pipeline
BOOKS = next((SAMPLES / "inbox" / "dividends" / "books").iterdir())
CHECKS = {
    "dividends": ["dividends", BOOKS],
    "workers": ["workers", "--period", "2025-10"],
    "holdings": ["holdings"],
    "orders": ["orders"],
    "trades": ["trades"],
}
READING_TABLES = ["dividends", "workers", "holdings"]
DEEP = 100_000
PRIVATE = "not-for-any-report"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (512 * MEGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def check(workflow, file):
    return processes.recon(file.parent / "home", "check", *CHECKS[workflow], file, "--json", before=cap)


def refusal(workflow, file):
    ended = check(workflow, file)
    assert ended.code == 2, ended.output
    assert ended.output.startswith(f"recon: {file.name}"), ended.output
    return ended.output


def workbook(path, replace):
    """A small workbook. `replace` gives a part's new content in pieces, or None to keep it."""
    plain = io.BytesIO()
    with xlsxwriter.Workbook(plain) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["symbol", "market value"])
        sheet.write_row(1, 0, ["EXEQ", 5])
    with (
        zipfile.ZipFile(plain) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            with new.open(name, "w") as part:
                part.writelines(replace(name, old.read(name)) or [old.read(name)])
    return path


@pytest.fixture(scope="module")
def bomb(tmp_path_factory):
    def padded(name, content):
        return [content, *[b" " * MEGABYTE] * 513] if name.endswith("sheet1.xml") else None

    return workbook(tmp_path_factory.mktemp("bomb") / "bomb.xlsx", padded)


@pytest.mark.parametrize("workflow", CHECKS)
@pytest.mark.parametrize(("megabytes", "setting"), [(4097, "_file_mb"), (1000, "max_memory_file_mb")])
def test_a_file_that_is_too_large(tmp_path, workflow, megabytes, setting):
    file = tmp_path / ("large.eml" if workflow == "trades" else "large.csv")
    with file.open("wb") as sparse:
        sparse.truncate(megabytes * MEGABYTE)
    assert setting in refusal(workflow, file)


@pytest.mark.parametrize("workflow", READING_TABLES)
def test_a_workbook_that_unpacks_to_too_much(bomb, workflow):
    assert "max_unpacked_xlsx_mb" in refusal(workflow, bomb)


@pytest.mark.parametrize("workflow", READING_TABLES)
def test_a_workbook_with_a_cell_in_its_far_corner(tmp_path, workflow):
    corner = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    file = workbook(tmp_path / "wide.xlsx", lambda _, content: [content.replace(b"</sheetData>", corner)])
    assert "a sheet spans more than" in refusal(workflow, file)


@pytest.mark.parametrize("workflow", ["workers", "holdings"])  # a dividend CSV is streamed, at any length
def test_too_many_rows(tmp_path, workflow):
    (tmp_path / "long.csv").write_text("name,value\n" + "a,1\n" * 1_100_001)
    assert "max_rows" in refusal(workflow, tmp_path / "long.csv")


def nested_email(depth=1100):
    return "Subject: Swap\n" + "".join(
        f'Content-Type: multipart/mixed; boundary="b{level}x"\n\n--b{level}x\n' for level in range(depth)
    )


NESTED = {
    "orders/events.json": '{"metadata": ' + "[" * DEEP + "]" * DEEP + "}",
    "holdings/plaid.json": '{"holdings": ' + "[" * DEEP + "]" * DEEP + "}",
    "holdings/flex.xml": "<FlexQueryResponse>" + "<a>" * DEEP + "</a>" * DEEP + "</FlexQueryResponse>",
    "holdings/positions.ofx": "OFXHEADER:100\n\n<OFX>" + "<A>" * DEEP + "</A>" * DEEP + "</OFX>",
    "trades/swap.html": "<html><body>" + "<div>" * DEEP + "Swap 41200032, PV EUR 25,000",
    "trades/swap.eml": nested_email(),
    "workers/days.eml": nested_email(),
}


@pytest.mark.parametrize("name", NESTED)
def test_nesting_that_is_too_deep(tmp_path, name):
    workflow, file_name = name.split("/")
    (tmp_path / file_name).write_text(NESTED[name])
    assert any(word in refusal(workflow, tmp_path / file_name) for word in ("nest", "deep", "depth"))


@pytest.fixture(params=["a local file", "a billion copies"])
def doctype(request, tmp_path):
    """Declares the entity `e`."""
    if request.param == "a local file":
        (tmp_path / "private.txt").write_text(PRIVATE)
        return f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    levels = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    spelt_out = "".join(f"&#{ord(letter)};" for letter in PRIVATE)  # so that only resolving can show it
    return f'<!DOCTYPE x [<!ENTITY e0 "{spelt_out}">{levels}<!ENTITY e "&e9;">]>'


def test_no_reader_resolves_an_entity(tmp_path, doctype):
    position = (
        "<POSSTOCK><INVPOS><SECID><UNIQUEID>&e;</UNIQUEID></SECID><MKTVAL>5</MKTVAL></INVPOS></POSSTOCK>"
    )
    documents = {
        "holdings/flex.xml": "<FlexQueryResponse><OpenPosition>&e;</OpenPosition></FlexQueryResponse>",
        "holdings/positions.ofx": f"<OFX><INVSTMTRS><INVPOSLIST>{position}</INVPOSLIST></INVSTMTRS></OFX>",
        "trades/swap.html": "<html><body><p>Client: &e;</p><p>Swap 41200032, PV EUR 25,000</p></body></html>",
    }
    endings = []
    for name, document in documents.items():
        workflow, file_name = name.split("/")
        (tmp_path / file_name).write_text(f'<?xml version="1.0"?>{doctype}{document}')
        endings.append(check(workflow, tmp_path / file_name))

    def declaring(name, content):
        changed = content.replace(b"<sst", f"{doctype}<sst".encode(), 1).replace(b"EXEQ", b"&e;")
        return [changed] if name.endswith("sharedStrings.xml") else None

    endings.append(check("holdings", workbook(tmp_path / "positions.xlsx", declaring)))
    for ended in endings:
        assert ended.code in (0, 1, 2)
        assert PRIVATE not in ended.output.casefold()
        assert "Traceback" not in ended.output
