"""The programs in examples/. Each file in example_outputs/ is what Apache Spark printed for one."""

import pytest
from programs import ROOT, run

OUTPUTS = sorted((ROOT / "tests" / "example_outputs").glob("*.txt"))


@pytest.mark.parametrize("output", OUTPUTS, ids=lambda path: path.stem)
def test_it_prints_what_spark_does(output):
    strict = ("--conf", "spark.broadhead.strictSelfCheck=true")
    code, out, err = run(*strict, ROOT / "examples" / f"{output.stem}.py")
    assert code == 0, err
    assert out == output.read_text(encoding="utf-8")


def test_the_comparison_of_udfs():
    code, out, err = run(ROOT / "examples" / "udf_comparison.py", 1000)
    assert (code, err) == (0, "")
    means = [line.split()[-4] for line in out.splitlines()[1:]]
    assert len(means) == 3
    assert len(set(means)) == 1


def test_the_pandas_api():
    code, out, _ = run(ROOT / "examples" / "pandas_api.py", 5000)
    assert (code, out.splitlines()[-1]) == (0, "pandas gives the same table.")
