"""benchmarks/beside_peers.py, on a few rows."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[1]
JOBS = "row_struct|pandas_email|group_stats|group_shares"


def beside_peers(*arguments):
    return subprocess.run(
        [sys.executable, ROOT / "benchmarks" / "beside_peers.py", "--runs=1", *arguments],
        env={**os.environ, "PYTHONPATH": str(ROOT / "python")},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """Broadhead and DuckDB in one run, and Polars added by another."""
    path = tmp_path_factory.mktemp("peers") / "results.json"
    for systems in (["broadhead", "duckdb"], ["polars"]):
        done = beside_peers(
            "--scale=0.0002", f"--jobs={JOBS}", f"--results={path}", "--systems", *systems
        )
        assert done.returncode == 0, done.stderr
    return path.read_text()


@pytest.fixture
def results(measured, tmp_path):
    path = tmp_path / "results.json"
    path.write_text(measured)
    return path


def test_every_system_gives_the_same_answers(measured):
    outcomes = json.loads(measured)["outcomes"]
    assert len(outcomes) == 4 * 5
    lengths = [found["answer"] for key, found in outcomes.items() if "pandas_email" in key]
    assert lengths == [400 * len("guest0123456789@mailbox.org")] * 5
    assert all(found["peak_bytes"] > 2**20 for found in outcomes.values())


def test_the_page_and_the_chart_show_wrong_failed_and_stopped_jobs(results, tmp_path):
    kept = json.loads(results.read_text())
    kept["outcomes"]["group_shares polars function"]["answer"] += 1
    kept["outcomes"]["group_shares duckdb function"] = {"stopped_after": 20}
    kept["outcomes"]["group_stats duckdb function"] = {"failed": "No `such` <thing>\nDetails"}
    results.write_text(json.dumps(kept))
    page = tmp_path / "benchmarks.md"
    page.write_text((ROOT / "docs" / "benchmarks.md").read_text())

    done = beside_peers(f"--results={results}", f"--docs={tmp_path}", "--systems")

    assert done.stderr == "These answers differ from the others: group_shares polars function\n"
    assert "| over 20,000 | wrong |" in page.read_text()
    assert "- DuckDB, `group_stats` failed: `No such <thing>`" in page.read_text()
    assert {"over 20,000", "wrong"} <= set(
        ElementTree.parse(tmp_path / "speed.svg").getroot().itertext()
    )


def test_results_of_another_scale_are_not_mixed_in(results):
    done = beside_peers(f"--results={results}", "--systems", "polars")
    assert done.returncode == 1
    assert "is for scale 0.0002" in done.stderr


def test_a_run_past_the_limit_is_stopped():
    done = beside_peers(
        "--jobs=row_score", "--scale=0.05", "--ways=function", "--limit=0.01", "--systems", "duckdb"
    )
    assert "| `row_score` | A formula, by row | 0.5M | over 10 |" in done.stdout
