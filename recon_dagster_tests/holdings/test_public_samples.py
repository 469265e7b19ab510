import json

import pytest

from recon_dagster.core.errors import InputError
from recon_dagster_tests.support import PUBLIC_SAMPLES, public_sample

NAMES = sorted(p.name for p in PUBLIC_SAMPLES.glob("holdings/*_*")) or ["absent"]


@pytest.mark.parametrize("name", NAMES)
def test_each_sample_gives_its_expected_figures(checked, name):
    expected = json.loads(public_sample("holdings", "expected.json").read_text())[name]
    content = public_sample("holdings", name).read_bytes()
    if expected["total_market_value"] is None:
        with pytest.raises(InputError, match="GBP and USD with no exchange rate"):
            checked(content)
        return
    result = checked(content)
    securities = [position for position in result["positions"] if position["asset_type"] != "cash"]
    assert (result.total, result.reported) == (expected["total_market_value"], expected["stated_total"])
    assert result["reconciliation"]["difference"] == expected["difference"]
    assert len(result["positions"]) == expected["positions"] == len(securities) + expected["cash_rows"]
    assert sum(p["cost_basis"] is None for p in securities) == len(expected["lacking_cost_basis"])
    assert result["checks"]["duplication"] == "passed"
    assert not result.questions
