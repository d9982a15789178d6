"""The command, as its own process, against real servers."""

import json
import os
import signal
import time

import pytest
from typer.testing import CliRunner

from ostraca_cli.loadtest.scratch import scratch_name, sweep
from ostraca_cli.main import app
from processes import eventually


def finish(process):
    output, errors = process.communicate(timeout=90)
    assert "Traceback" not in errors
    assert "\x1b" not in output + errors
    return output


def wait_until_writing(admin):
    def scratch():
        names = set(admin.list_indexes()) - {"zipf"}
        return next((name for name in names if admin.index(name).count()), None)

    return eventually(scratch, seconds=60)


def contents(admin):
    index = admin.index("zipf")
    return sorted(index.scan(), key=lambda hit: hit.id), list(index.search("ba bo fu"))


def test_two_drivers_send_the_whole_rate_and_leave_nothing_behind(start, admin, tmp_path):
    before = contents(admin)
    options = "--rate 100,200 --duration 0.4 --processes 2 --writes 10 --timeout 30 --json"
    process = start(options, "--html", tmp_path / "report.html")
    result = json.loads(finish(process))
    assert (process.returncode, result["passed"]) == (0, True)
    counts = [(s["searches"]["answered"], s["writes"]["answered"]) for s in result["steps"]]
    assert counts == [(36, 4), (72, 8)]
    assert (tmp_path / "report.html").read_text().count("<svg") == 3
    assert (admin.list_indexes(), contents(admin)) == (["zipf"], before)


def test_a_missed_goal_exits_1_and_errors_are_told_by_kind(start, tmp_path):
    too_many_terms = " ".join(f"w{n}" for n in range(5000))
    (tmp_path / "queries").write_text(f"ba\n{too_many_terms}\n")
    process = start("--concurrency 2 --duration 0.3 --p99 0.001 --queries", tmp_path / "queries")
    output = finish(process)
    assert process.returncode == 1
    assert "InvalidRequest" in output
    assert "Missed: at 2 in flight, p99 is a failed search" in output


def test_a_ramp_that_no_rate_satisfies_stops_by_itself(start):
    process = start("--ramp --rate 4 --p99 0.001 --duration 0.1 --json")
    result = json.loads(finish(process))
    assert [step["rate"] for step in result["steps"]] == [4, 2, 1]
    assert (process.returncode, result["highest_rate"]) == (1, None)


def test_a_stall_shows_in_the_percentiles_and_ctrl_c_reports_and_cleans_up(start, admin, target):
    process = start("--rate 100 --duration 60 --writes 20 --timeout 30 --json")
    wait_until_writing(admin)
    target.coordinator.process.send_signal(signal.SIGSTOP)
    try:
        time.sleep(1.5)
    finally:
        target.coordinator.process.send_signal(signal.SIGCONT)
    os.killpg(process.pid, signal.SIGINT)
    result = json.loads(finish(process))
    assert (process.returncode, result["interrupted"]) == (130, True)
    # A closed loop would have had one slow request here, and not a tenth of them all.
    assert result["steps"][0]["searches"]["latency_ms"]["p90"] > 500
    assert result["steps"][0]["searches"]["errors"] == {}
    assert admin.list_indexes() == ["zipf"]


def test_the_drivers_of_a_killed_tester_clean_up_and_exit(start, admin):
    before = contents(admin)
    process = start("--rate 100 --duration 600 --writes 50")
    scratch = wait_until_writing(admin)
    assert admin.index(scratch).stats().fields == admin.index("zipf").stats().fields
    assert contents(admin) == before
    process.kill()
    finish(process)  # The drivers hold its output open for as long as they live.
    assert admin.list_indexes() == ["zipf"]


def test_a_sweep_drops_only_expired_scratch_indexes(admin):
    expired, tested = scratch_name(1000, "a" * 12), scratch_name(1000, "b" * 12)
    running = scratch_name(int(time.time()) + 600, "c" * 12)
    kept = {tested, running, "loadtest-mine", expired[:-8] + "00000000"}
    for name in (expired, *kept):
        admin.create_index(name)
    sweep(admin, tested)
    assert set(admin.list_indexes()) == {"zipf", *kept}


@pytest.mark.parametrize(
    "options",
    [
        "--ramp",
        "--ramp --p99 5 --rate 1,2",
        "--rate 5 --concurrency 5",
        "--rate 0",
        "--rate inf",
        "--concurrency 1.5",
        "--duration nan",
        "--duration inf",
        "--scorer best",
        "--html /no/such/folder/report.html",
    ],
)
def test_wrong_usage_exits_2(target, options):
    command = ["loadtest", "zipf", "--server", target.address, *options.split()]
    assert CliRunner().invoke(app, command).exit_code == 2
