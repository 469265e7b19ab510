from recon_dagster_tests.workers.support import DAYS, decide, deliver, status


def test_an_update_after_a_restore_asks_boondmanager_and_not_the_archive(office, boond):
    deliver(office, {"ORME Zoé": (11, 4400)})
    snapshot = office.recon("backup").stdout.strip()
    decide(office, "full_mismatch", "update")
    assert office.recon("restore", snapshot).returncode == 0
    boond.tenant.enter(boond.tenant.deliveries[2], DAYS[10:11])
    decide(office, "full_mismatch", "update")
    assert status(office) == "passed"
