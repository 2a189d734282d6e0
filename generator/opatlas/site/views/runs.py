"""Where a record comes from, as the tables of an op's page head their columns."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from opatlas.emit.registry import BACKENDS, Backend
from opatlas.grouping import grouped
from opatlas.records.measurement import Measurement
from opatlas.records.throughput import Throughput


class Run(NamedTuple):
    """A backend on a device. In a column's heading, no `device` stands for all of its devices."""

    backend: Backend
    device: str
    on_cpu: bool
    """Written for a GPU, and run on a CPU."""


def run_of(record: Measurement | Throughput) -> Run:
    backend, source = BACKENDS[record.backend], record.provenance
    on_cpu = backend.target == "gpu" and source is not None and source.device_kind == "cpu"
    return Run(backend, source.device if source else "", on_cpu)


def heading(column: Sequence[Run], table: Iterable[Run]) -> list[Run]:
    """A column's backends. Devices are named for a backend that is in other columns too."""
    elsewhere = {run.backend.id for run in table if run not in column}
    return [
        Run(
            runs[0].backend,
            ", ".join(run.device for run in runs) if backend_id in elsewhere else "",
            all(run.on_cpu for run in runs),
        )
        for backend_id, runs in grouped(column, lambda run: run.backend.id).items()
    ]
