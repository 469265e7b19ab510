import pytest

from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.desk.sources.forms import preview
from recon_dagster_tests.desk.visitor import Visitor

REFERENCE_TABLES = {"orders": ["items", "prices"], "trades": ["booked_trades"]}


@pytest.mark.parametrize("workflow", WORKFLOWS)
def test_every_table_of_the_demo_has_a_mapping_page_that_reads_it(demo, workflow):
    desk = Visitor(demo)
    page = desk.open(f"/sources?workflow={workflow}")
    assert "Last delivery" in page.text
    addresses = page.tree.xpath("//a[.='Mapping']/@href")
    addresses += [f"/sources/mapping/reference/{name}" for name in REFERENCE_TABLES.get(workflow, ())]
    assert addresses
    for address in addresses:
        shown = preview(desk.open(address))
        assert shown.startswith("Preview Counted"), address
        assert "refused" not in shown, address
