"""`udf_report` on Apache Spark: the driver compiles each function as the executors do."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pyspark.sql.types import StructType

from broadhead.advice.tiers import COMPILER_IS_OFF
from broadhead.cluster.conditions import LeftToSpark, require_known_types, require_usual_settings
from broadhead.cluster.shipment import Shipment
from broadhead.cluster.sites import Call, Site
from broadhead.cluster.tallies import Tallies, Tally
from broadhead.cluster.tasks import OWN_SETTINGS, engine_settings
from broadhead.report import KIND_NAMES, UdfRecord, udf_record

_NOT_SHIPPED = "Spark runs it: Broadhead has no exact and faster form for this call"
_NOT_SHIPPED_ADVICE = "docs/clusters.md lists the calls that Broadhead takes over."


@dataclasses.dataclass(frozen=True)
class Application:
    """A Python function in Spark's plan."""

    name: str
    kind: int
    shipment: Shipment | None
    arguments: StructType
    keywords: Sequence[str]


def udf_records(
    applications: Iterable[Application], settings: Any, tallies: Tallies
) -> Iterator[UdfRecord]:
    """`settings` is the session's `conf`."""
    for call in applications:
        if call.shipment is None:
            kind = KIND_NAMES.get(call.kind, "other")
            yield UdfRecord(call.name, kind, "python", _NOT_SHIPPED, _NOT_SHIPPED_ADVICE, None)
            continue
        for site in call.shipment.cargo.sites(call.arguments, call.keywords):
            tally, function = tallies.get(site.key, Tally()), site.function
            # Only an executor finds what a loop does after its set-up, or that a check failed.
            found = "" if tally.reason == COMPILER_IS_OFF else tally.reason
            yield udf_record(
                function.snapshot,
                function.name,
                function.kind,
                function.deterministic,
                _reason(site, settings) or found,
                tally.rows,
                tally.native_rows,
            )


def _reason(site: Site, settings: Any) -> str:
    try:
        require_usual_settings(settings.get)
        require_known_types(*site.arguments)
    except LeftToSpark as reason:
        return str(reason)
    own = engine_settings({key: settings.get(key, None) for key in OWN_SETTINGS})
    return Call(site, own).core.reason()
