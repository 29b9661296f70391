import signal

import pytest
from pyspark.sql import SparkSession

import broadhead

# A shell starts a background job with Ctrl-C ignored, and the tests' processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No answer may depend on these.
MODES = {
    "usual": {},
    "spill": {"spark.broadhead.forceSpill": "true"},
    "tiny-batches": {"spark.broadhead.batchRows": "97"},
    "no-compiler": {"spark.broadhead.compile": "false"},
}


def pytest_addoption(parser):
    parser.addoption("--mode", choices=MODES, default="usual", help="how the engine runs")
    parser.addoption("--cluster", action="store_true", help="run tests/cluster, on Apache Spark")


def pytest_configure(config):
    if config.getoption("cluster"):
        broadhead.accelerate()
    else:
        broadhead.install()


def pytest_ignore_collect(collection_path, config):
    is_cluster_test = collection_path.parent.name == "cluster"
    if collection_path.is_file() and is_cluster_test != config.getoption("cluster"):
        return True
    return None


def pytest_collection_modifyitems(config, items):
    mode = config.getoption("mode")
    config.hook.pytest_deselected(items=[item for item in items if not runs_in(mode, item)])
    items[:] = [item for item in items if runs_in(mode, item)]


def runs_in(mode, item):
    if mode == "no-compiler" and item.path.name.startswith("test_compile"):
        return False
    if any(mode in mark.args for mark in item.iter_markers("not_in_mode")):
        return False
    # A mode reaches a test only through the session.
    return mode == "usual" or "spark" in item.fixturenames


@pytest.fixture
def shared_session(pytestconfig):
    return (
        SparkSession.builder.master("local[2]")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.broadhead.strictSelfCheck", "true")
        .config(map=MODES[pytestconfig.getoption("mode")])
        .getOrCreate()
    )


@pytest.fixture
def spark(shared_session):
    """The shared session. Settings do not outlive a test."""
    session = shared_session
    before = session.conf.getAll
    yield session
    if getattr(session, "is_stopped", False):
        return
    for key in session.conf.getAll.keys() - before.keys():
        session.conf.unset(key)
    for key, value in before.items() - session.conf.getAll.items():
        session.conf.set(key, value)
