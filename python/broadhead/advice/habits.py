"""Calls that cost time or change answers when a function runs many times."""

import ast
import re
from collections.abc import Iterator

from broadhead.advice.calls import Call
from broadhead.advice.finding import Finding
from broadhead.advice.flow import Flow


def _paths(*patterns: str) -> re.Pattern[str]:
    """`~` stands for any modules between a package and a name."""
    return re.compile("|".join(patterns).replace("~", r"\.(?:\w+\.)*"))


_MODEL_LOADS = _paths(
    r"(pickle|cloudpickle|pyspark\.cloudpickle|dill)~loads?",
    r"(joblib|torch|spacy|tensorflow|tensorflow_hub|onnx|skops|gensim)~load",
    r".*\.(load_model|from_pretrained|load_weights)",
    r"transformers~pipeline|onnxruntime~InferenceSession",
    r"sentence_transformers~(SentenceTransformer|CrossEncoder)",
)
_FILE_LOADS = _paths(r"(json|numpy|yaml)~(load|safe_load|loadtxt)", r"pandas~read_\w+")
_CLOCKS = _paths(
    r"time\.(time|monotonic|perf_counter|process_time)(_ns)?",
    r"(datetime|pandas|pendulum)~(now|utcnow|today)",
)
_CLOCKS_BY_DEFAULT = _paths(r"time\.(localtime|gmtime|ctime|asctime)")
_TIME_PARSERS = _paths(r"pandas~(Timestamp|to_datetime)", r"numpy\.datetime64")
_GENERATORS = _paths(
    r"random\.Random", r"numpy\.random~(default_rng|RandomState|Generator|SeedSequence|PCG64|MT\d+)"
)
_SEEDS = _paths(r"(random|numpy\.random)~(seed|setstate|set_state)")
_DRAWS = _paths(r"(random|numpy\.random)~(?!get_?state)\w+")
_ENTROPY = _paths(r"uuid\.uuid[1467]|(os|posix)\.urandom|secrets\.(token_\w+|choice|rand\w+)")
_NETWORK = _paths(
    r"(requests|httpx|urllib3)~(get|post|put|patch|delete|head|request|Session|Client|PoolManager)",
    r"urllib\.request\.(urlopen|urlretrieve)|http\.client\.HTTPS?Connection|aiohttp~ClientSession",
    r"socket\.(socket|create_connection|getaddrinfo|gethostbyname|gethostbyaddr)",
    r"boto3~(client|resource)|redis~Redis|pymongo~MongoClient|smtplib\.SMTP(_SSL)?",
    r"(psycopg2?|pymysql|mysql|pyodbc)~connect",
)
_UNRELATED = _paths(r"requests~(structures|cookies)~\w+")


def repeated_loads(calls: list[Call], unit: str) -> Iterator[Finding]:
    """`unit` is what the function is called for: a row, a batch or a group."""
    for call in calls:
        is_model = _MODEL_LOADS.fullmatch(call.path)
        if not (is_model or _FILE_LOADS.fullmatch(call.path)):
            continue
        if call.routine.data.reaches(call.node) or not call.routine.repeats(call.node):
            continue
        yield _finding(
            call,
            f"loads the same {'model' if is_model else 'file'} again for every {unit}. Load it "
            "once outside the function, or in a helper that caches it.",
        )


def nondeterminism(calls: list[Call], can_be_marked: bool) -> Iterator[Finding]:
    remedy = (
        "Mark the function with `.asNondeterministic()`, or a plan may call it twice for a row "
        "and get two answers."
        if can_be_marked
        else "Each action runs the function again and may get other rows: `cache()` its result."
    )
    is_seeded = any(_SEEDS.fullmatch(call.path) and _has_arguments(call) for call in calls)
    for call in calls:
        if _reads_clock(call) and _shapes_result(call):
            yield _finding(call, f"reads the clock. {remedy}")
        elif _draws(call, is_seeded) and _shapes_result(call):
            yield _finding(call, f"gives random values. {remedy}")
        elif _NETWORK.fullmatch(call.path) and not _UNRELATED.fullmatch(call.path):
            yield _finding(call, f"uses the network. {remedy}")


def _finding(call: Call, text: str) -> Finding:
    name = ast.unparse(call.node.func)
    return Finding(call.routine.code.co_filename, call.node.lineno, f"`{name}` {text}")


def _has_arguments(call: Call) -> bool:
    values = [*call.node.args, *(keyword.value for keyword in call.node.keywords)]
    return any(not (isinstance(v, ast.Constant) and v.value is None) for v in values)


def _reads_clock(call: Call) -> bool:
    arguments = call.node.args
    if _TIME_PARSERS.fullmatch(call.path):
        return any(isinstance(a, ast.Constant) and a.value in ("now", "today") for a in arguments)
    if call.path == "time.strftime":
        return len(arguments) == 1
    by_default = _CLOCKS_BY_DEFAULT.fullmatch(call.path) and not _has_arguments(call)
    return bool(by_default or _CLOCKS.fullmatch(call.path))


def _draws(call: Call, is_seeded: bool) -> bool:
    if _GENERATORS.fullmatch(call.path):
        return not _has_arguments(call) and not is_seeded
    if _DRAWS.fullmatch(call.path):
        return not is_seeded
    keywords = {keyword.arg for keyword in call.node.keywords}
    if call.path == ".sample" and keywords & {"n", "frac"}:  # of pandas
        return not (is_seeded or keywords & {"random_state", None})
    return bool(_ENTROPY.fullmatch(call.path))


def _shapes_result(call: Call) -> bool:
    """False for a value that is only logged, or that says how long to sleep."""
    routine = call.routine
    flow = Flow(routine.node, start=call.node)
    outcomes: list[ast.AST] = [routine.node.body] if isinstance(routine.node, ast.Lambda) else []
    for node in routine.nodes:
        if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom):
            outcomes.append(node)
        elif isinstance(node, ast.If | ast.While) and not all(map(_only_acts, node.body)):
            outcomes.append(node.test)
    changes_argument = call.path.endswith(".shuffle")
    is_given = changes_argument or any(map(flow.reaches, outcomes))
    return is_given and (changes_argument or call.via is None or _shapes_result(call.via))


def _only_acts(statement: ast.stmt) -> bool:
    """Whether it prints, logs or sleeps."""
    if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)):
        return False
    name = ast.unparse(statement.value.func).rpartition(".")[2]
    return name in ("print", "sleep", "debug", "info", "warning", "warn", "error", "write")
