"""Progress bars and tables, on a real terminal and in a real notebook."""

import contextlib
import os
import pty
import re
import subprocess
import sys

import nbclient
import nbformat
from programs import ENVIRONMENT

# The query goes on once the driver has heard that it is half done.
SLOW_QUERY = """
import os, sys, time
import broadhead
broadhead.install()
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.master("local[1]").getOrCreate()
spark.range(3).count()
assert not {"rich", "jinja2", "broadhead.watcher"} & set(sys.modules) or "IPython" in sys.modules

from broadhead import watcher
watcher.LONG_QUERY_SECONDS = 1e9
tick = watcher.Watcher.tick
def tick_and_tell(self, progress):
    tick(self, progress)
    if progress.rows >= 2:
        open("seen", "w").close()
watcher.Watcher.tick = tick_and_tell

def run_slowly():
    def wait(x, seen=os.path.abspath("seen")):
        while x == 1 and not os.path.exists(seen):
            time.sleep(0.01)
    rows = spark.range(0, 4, 1, 4).select(F.udf(wait)("id")).collect()
    os.remove("seen")
    return len(rows)
"""


def test_a_bar_shows_only_on_a_terminal(tmp_path):
    program = f"""{SLOW_QUERY}
print("rows:", run_slowly())
spark.conf.set("spark.ui.showConsoleProgress", False)
print("switched off:", run_slowly())
spark.conf.unset("spark.ui.showConsoleProgress")
terminal = os.dup(1)
os.dup2(os.pipe()[1], 1)
os.write(terminal, b"piped: %d" % run_slowly())
"""
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-c", program],
        env=ENVIRONMENT | {"TERM": "xterm", "COLUMNS": "100"},
        cwd=tmp_path,
        stdout=terminal,
        stderr=terminal,
    )
    os.close(terminal)
    written = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as reader:
        while part := reader.read(4096):
            written += part
    assert process.wait() == 0, written.decode()
    bars, _, rest = written.decode().partition("rows: 4")
    assert re.search(r"Stage 1/1 Range .*━.* 50%  2 rows", bars)
    assert bars.endswith("\x1b[2K")  # which erases the line
    assert rest == "\r\nswitched off: 4\r\npiped: 4"


def test_a_notebook(tmp_path):
    cells = {
        "start": SLOW_QUERY + "df = spark.range(30).withColumn('t', F.lit('<i>'))",
        "progress": "assert run_slowly() == 4",
        "table": "df",
        "compiled": "df.select(F.udf(lambda x: x + 100, 'long')('id'))",
        "effects": "df.select(F.udf(lambda x: open('called', 'w').close())('id').alias('x'))",
        "fails": "df.select(1 / df.id)",
        "slow": "broadhead.display.notebook.PREVIEW_SECONDS = 0\nspark.range(2**60).where('id<0')",
        "pandas": "df.pandas_api().head(2)",
        "off": "spark.conf.set('spark.sql.repl.eagerEval.enabled', False)\ndf",
        "on": "spark.conf.set('spark.sql.repl.eagerEval.enabled', True)\n"
        "df.select(F.udf(lambda x: type(id(x)).__name__)('id'))",
    }
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells.values())))
    client = nbclient.NotebookClient(notebook, timeout=120)
    updates = []
    process_message = client.process_message

    def note_updates(message, *rest):
        if message["msg_type"] == "update_display_data":
            updates.append(message["content"]["data"]["text/html"])
        return process_message(message, *rest)

    client.process_message = note_updates
    client.execute(cwd=tmp_path, env=ENVIRONMENT | {"IPYTHONDIR": str(tmp_path)})
    shown = {
        name: cell.outputs[-1]["data"]
        for name, cell in zip(cells, notebook.cells, strict=True)
        if name != "start"
    }
    html = {name: data.get("text/html") for name, data in shown.items()}

    assert any("Stage 1/1 Range" in update and "50%" in update for update in updates)
    assert html["progress"] == ""
    assert "<tr><td>19</td><td>&lt;i&gt;</td></tr>\n</table>\nonly showing top 20" in html["table"]
    assert shown["table"]["text/plain"] == "DataFrame[id: bigint, t: string]"
    assert "<td>100</td>" in html["compiled"]
    assert "<th>x</th></tr>\n<tr><td>string</td>" in html["effects"]
    assert not (tmp_path / "called").exists()
    assert "because computing them fails" in html["fails"]
    assert "because they take more than 0 seconds" in html["slow"]
    assert 'class="dataframe"' in html["pandas"]
    assert "<td>&lt;i&gt;</td>" in html["pandas"]
    assert html["off"] is None
    assert "<td>int</td>" in html["on"]
