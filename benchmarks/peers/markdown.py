"""The results as Markdown tables."""

import re

from peers.jobs import JOBS
from peers.results import Results
from peers.systems import PEERS, REWRITERS, SYSTEMS, WAYS

WANTED_GAIN = 2
WITH_FUNCTION = [name for name, job in JOBS.items() if job.make_call]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{0 if seconds >= 0.01 else 1}f}"


def row_count(rows: int) -> str:
    return f"{rows / 1e6:g}M" if rows >= 100_000 else f"{rows:,}"


def plain(message: str) -> str:
    """The start of another system's message, as code, so that it stays text."""
    start = message.strip().partition("\n")[0]
    words = " ".join(re.sub(r"\x1b\[[\d;]*m|`", "", start).split())
    return f"`{words[:130]}{'...' * (len(words) > 130)}`"


def table(header: list[str], rows: list[list[str]], labels: int = 1) -> str:
    rule = ["---"] * labels + ["---:"] * (len(header) - labels)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows]) if rows else ""


def time_cell(results: Results, job: str, system: str, way: str) -> str:
    outcome = results.get(job, system, way)
    if "stopped_after" in outcome:
        return f"over {milliseconds(outcome['stopped_after'])}"
    if "failed" in outcome:
        return "failed"
    if results.is_wrong(job, outcome):
        return "wrong"
    return milliseconds(outcome["seconds"]) + "†" * ("not_compiled" in outcome) if outcome else ""


def gain(results: Results, job: str, ours: float | None, peers: list[str], way: str) -> str:
    """The time of the fastest of the peers over ours, in bold where the peer wins."""
    theirs = [seconds for peer in peers if (seconds := results.seconds(job, peer, way))]
    if not ours or not theirs:
        return ""
    ratio = min(theirs) / ours
    text = f"{ratio:.{0 if ratio >= 10 else 1 if ratio >= 1 else 2}f}x"
    return f"**{text}**" if ratio < 1 else text


def measured(results: Results, systems, jobs, way: str) -> tuple[list[str], list[str]]:
    """Without the systems and jobs that have no outcome."""
    return (
        [system for system in systems if any(results.get(job, system, way) for job in jobs)],
        [job for job in jobs if any(results.get(job, system, way) for system in systems)],
    )


def times(results: Results, jobs: list[str], way: str) -> str:
    systems, jobs = measured(results, ["broadhead", *PEERS], jobs, way)
    rows = [
        [
            f"`{job}`",
            JOBS[job].about,
            row_count(JOBS[job].rows_at(results.scale)),
            *(time_cell(results, job, system, way) for system in systems),
            gain(results, job, results.seconds(job, "broadhead", way), PEERS, way),
        ]
        for job in jobs
    ]
    titles = [SYSTEMS[system].title for system in systems]
    return table(["Job", "What it does", "Rows", *titles, "Gain"], rows, labels=2)


def rewrites(results: Results) -> str:
    systems, jobs = measured(results, REWRITERS, WITH_FUNCTION, "rewrite")
    rows = [
        [
            f"`{job}`",
            time_cell(results, job, "broadhead", "function"),
            *(time_cell(results, job, system, "rewrite") for system in systems),
            *(
                gain(
                    results, job, results.seconds(job, "broadhead", "function"), [system], "rewrite"
                )
                for system in systems
            ),
        ]
        for job in jobs
    ]
    titles = [SYSTEMS[system].title for system in systems]
    return table(["Job", "Broadhead", *titles, *(f"Gain over {title}" for title in titles)], rows)


def on_spark(results: Results) -> str:
    rows = [
        [
            f"`{job}`",
            time_cell(results, job, "spark", "function"),
            time_cell(results, job, "accelerated-spark", "function"),
            gain(
                results,
                job,
                results.seconds(job, "accelerated-spark", "function"),
                ["spark"],
                "function",
            ),
            time_cell(results, job, "broadhead", "function"),
        ]
        for job in measured(results, ["accelerated-spark"], WITH_FUNCTION, "function")[1]
    ]
    return table(["Job", "Spark", "Accelerated Spark", "Gain", "Embedded"], rows)


def memory(results: Results) -> str:
    def cell(job, system):
        outcomes = (results.get(job, system, way) for way in WAYS)
        return " / ".join(f"{o['peak_bytes'] >> 20:,}" for o in outcomes if "peak_bytes" in o)

    systems = [system for system in SYSTEMS if system in results.versions]
    rows = [[f"`{job}`", *(cell(job, system) for system in systems)] for job in JOBS]
    titles = [SYSTEMS[system].title for system in systems]
    return table(["Job", *titles], [row for row in rows if any(row[1:])])


def first_use(results: Results) -> str:
    rows = []
    for name, system in SYSTEMS.items():
        outcomes = (results.get(job, name, "function") for job in WITH_FUNCTION)
        if costs := sorted(o["first_use_seconds"] for o in outcomes if "seconds" in o):
            figures = map(milliseconds, (costs[len(costs) // 2], costs[-1]))
            rows.append([system.title, results.versions[name] or "this checkout", *figures])
    return table(["System", "Version", "First use: median", "Most"], rows, labels=2)


def shortfalls(results: Results) -> str:
    rows = []
    for name, job in JOBS.items():
        our_way = "function" if job.make_call else "rewrite"
        ours = results.seconds(name, "broadhead", our_way)
        for way in WAYS:
            theirs = {peer: s for peer in PEERS if (s := results.seconds(name, peer, way))}
            if not ours or not theirs:
                continue
            best = min(theirs, key=theirs.get)
            # Against a peer's own expressions, only a loss counts.
            if theirs[best] < ours * (WANTED_GAIN if way == "function" else 1):
                title = SYSTEMS[best].title + ", rewritten" * (way != our_way)
                figures = map(milliseconds, (ours, theirs[best]))
                rows.append([f"`{name}`", title, *figures, gain(results, name, ours, [best], way)])
    return table(["Job", "Fastest peer", "Broadhead", "The peer", "Gain"], rows, labels=2)


def causes(results: Results) -> str:
    lines = []
    for key, outcome in results.outcomes.items():
        job, system, _ = key.split()
        subject = f"- {SYSTEMS[system].title}, `{job}`"
        if "failed" in outcome:
            lines.append(f"{subject} failed: {plain(outcome['failed'])}")
        if "not_compiled" in outcome:
            lines.append(f"{subject}†: {plain(outcome['not_compiled'])}")
    return "\n".join(sorted(lines))


def sections(results: Results) -> dict[str, str]:
    return {
        "Machine": f"Measured on {results.machine}.",
        "The same Python function, ms": times(results, WITH_FUNCTION, "function"),
        "The function beside its rewrites, ms": rewrites(results),
        "Jobs without Python, ms": times(
            results, [j for j in JOBS if j not in WITH_FUNCTION], "rewrite"
        ),
        "Shortfalls, ms": shortfalls(results),
        "On Apache Spark, ms": on_spark(results),
        "Peak memory, MiB (function / rewrite)": memory(results),
        "First use of a function, ms": first_use(results),
        "Failures, and functions that were not compiled": causes(results),
    }


def refresh(page: str, results: Results) -> str:
    """Replaces what stands between `<!-- a section's title -->` and `<!-- end -->`."""
    texts = sections(results)
    return re.sub(
        r"<!-- (.+?) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{texts[found[1]]}\n<!-- end -->",
        page,
        flags=re.DOTALL,
    )
