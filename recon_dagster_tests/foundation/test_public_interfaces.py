import re

from recon_dagster_tests.support import ROOT


def test_no_private_module_of_dagster_is_named():
    sources = {path: path.read_text("utf-8") for path in (ROOT / "recon_dagster").rglob("*.py")}
    assert any("import dagster" in text for text in sources.values())
    assert [path for path, text in sources.items() if re.search(r"\bdagster\w*\._[a-z]", text)] == []
