"""The options that several commands share."""

import json
import math
import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from opatlas.errors import UsageError
from opatlas.formats.dtypes import DTYPES, DType, dtype_named

if TYPE_CHECKING:
    from opatlas.emit.registry import Backend

CatalogOption = Annotated[
    Path | None,
    typer.Option(
        "--catalog",
        metavar="DIR",
        help="The catalog folder. Default: ./catalog, or else the one shipped with opatlas.",
    ),
]
OpsArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[OP]...", help="Ids, fact names or aliases. Default: every op."),
]
BackendsOption = Annotated[
    list[str] | None, typer.Option("--backend", metavar="B", help="Only this backend. Repeats.")
]
DTypesOption = Annotated[
    list[str] | None, typer.Option("--dtype", metavar="D", help="Only this dtype. Repeats.")
]
ParamsOption = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="K=V", help="Another value for a parameter. Repeats."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
PreciseOption = Annotated[
    bool, typer.Option("--precise", help="The precise kernels, in place of the ordinary ones.")
]
SaveOption = Annotated[
    bool, typer.Option("--save", help="Write records to the catalog's results/.")
]
MissingOption = Annotated[
    bool, typer.Option("--missing", help="Skip what this device has a fresh saved record of.")
]
MinutesOption = Annotated[
    float | None,
    typer.Option("--minutes", metavar="N", help="Stop after N minutes, and say what is left."),
]
ShardOption = Annotated[
    str | None, typer.Option("--shard", metavar="I/N", help="Do part I of N, counted from 1.")
]


def parse_params(assignments: list[str] | None) -> dict[str, float]:
    params = {}
    for assignment in assignments or []:
        name, _, value = assignment.partition("=")
        try:
            params[name.strip()] = float(value)
        except ValueError:
            raise UsageError(f"--param takes NAME=NUMBER, not '{assignment}'") from None
    return params


def parse_backends(names: list[str] | None) -> list["Backend"]:
    """In the registry's order, each once; all of them if none is named."""
    from opatlas.emit.registry import BACKENDS, backend_named

    chosen = {backend_named(name).id for name in names or BACKENDS}
    return [backend for backend in BACKENDS.values() if backend.id in chosen]


def parse_dtypes(names: list[str] | None) -> list[DType]:
    chosen = {dtype_named(name) for name in names or DTYPES}
    return [dtype for dtype in DTYPES.values() if dtype in chosen]


def parse_shard(shard: str | None) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", shard or "1/1")
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard takes I/N with 1 <= I <= N, such as 2/4, not '{shard}'")
    return int(found[1]), int(found[2])


def parse_deadline(minutes: float | None) -> float:
    """By `time.monotonic`."""
    if minutes is None:
        return math.inf
    if not 0 < minutes < math.inf:
        raise UsageError(f"--minutes takes a number above 0, such as 9 or 0.5, not {minutes:g}")
    return time.monotonic() + 60 * minutes


def print_json(document: object) -> None:
    sys.stdout.write(json.dumps(document, allow_nan=False) + "\n")
