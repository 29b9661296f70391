"""Renders a recording as one HTML page that needs no other file."""

import os
import resource
import time
from importlib import resources

import jinja2

from broadhead.profile import picture
from broadhead.profile.recording import Recording


def render(record: Recording) -> str:
    def finalize(value: object) -> object:
        """A secret may have become known after the text was recorded."""
        return record.redact(value) if type(value) is str else value

    record.redact.learn(os.environ)
    environment = jinja2.Environment(
        autoescape=True,
        finalize=finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        duration=_duration,
        size=_size,
        number="{:,}".format,
        rows=lambda count: "1 row" if count == 1 else f"{count:,} rows",
        percent="{:.0%}".format,
        share=_share,
        basename=os.path.basename,
    )
    template = resources.files(__package__).joinpath("page.html.jinja").read_text("utf-8")
    queries = sorted(record.queries.values(), key=lambda query: (not query.error, -query.seconds))
    return environment.from_string(template).render(
        record=record,
        seconds=time.monotonic() - record.started,
        peak_bytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
        functions=sorted(record.functions.values(), key=lambda function: -function.seconds),
        queries=queries,
        omitted_runs=record.totals["runs"] - sum(query.runs for query in queries),
        omitted_seconds=record.query_seconds - sum(query.seconds for query in queries),
        picture=picture,
    )


def _duration(seconds: float) -> str:
    if seconds >= 120:
        return f"{int(seconds // 60)} min {int(seconds % 60)} s"
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"


def _share(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.1f} {' KMGT'[power]}iB" if power else f"{size} B"
