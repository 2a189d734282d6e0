"""`opatlas compare`."""

import math
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from opatlas.cli import options
from opatlas.errors import UsageError

if TYPE_CHECKING:
    from opatlas.records.frameworks import FrameworkResult

FrameworksOption = Annotated[
    list[str] | None,
    typer.Option("--framework", metavar="F", help="Only this framework. Repeats."),
]


def compare(
    ops: options.OpsArgument = None,
    framework: FrameworksOption = None,
    dtype: options.DTypesOption = None,
    save: options.SaveOption = False,
    as_json: options.JsonOption = False,
    catalog_dir: options.CatalogOption = None,
) -> None:
    """Run other frameworks' spellings of ops, and say how they differ from PyTorch."""
    from opatlas.catalog.frameworks.registry import FRAMEWORKS, framework_named
    from opatlas.catalog.load import load_catalog, writable_catalog
    from opatlas.cli.saving import report_saving, start_agenda
    from opatlas.measure.compare import schedule
    from opatlas.measure.plan import PlannedComparison
    from opatlas.records.cache import Cache
    from opatlas.records.frameworks import compared_dtypes
    from opatlas.records.measurement import Status
    from opatlas.records.record import FORMAT
    from opatlas.records.saved import load_saved

    chosen = set(map(framework_named, framework or FRAMEWORKS))
    dtypes = options.parse_dtypes(dtype) if dtype else None
    if save:
        writable_catalog(catalog_dir)
    catalog = load_catalog(catalog_dir, only=ops or None)
    entries = catalog.select(ops)
    compared = dict.fromkeys(t for entry in entries for t in compared_dtypes(entry.cast_to))
    if others := [d for d in dtypes or () if d not in compared]:
        names = ", ".join(map(str, compared))
        raise UsageError(f"frameworks are compared in {names}, and not in {others[0]}")
    frameworks = [known for known in FRAMEWORKS.values() if known in chosen]
    agenda, saver = start_agenda(catalog, False, math.inf, save)
    saved = load_saved(catalog.root, (entry.id for entry in entries if save)).frameworks
    wanted = [t for t in PlannedComparison.dtypes if t in (dtypes or compared)]
    records = schedule.compare(entries, frameworks, wanted, Cache.default(), agenda, saved)
    if as_json:
        options.print_json({"format": FORMAT, "frameworks": [record.row for record in records]})
    else:
        casts = {entry.id for entry in entries if entry.cast_to}
        sys.stdout.writelines(f"{line}\n" for line in _lines(records, casts))
    unsaved = report_saving(saver)
    missing = dict.fromkeys(r.reason for r in records if r.status is Status.UNMEASURED)
    failed = {f"{r.op}: {r.spelling}: {r.reason}": r for r in records if r.status is Status.ERROR}
    for line in (*missing, *failed):
        print(f"opatlas: {line}", file=sys.stderr)
    for problem in unsaved:
        print(problem, file=sys.stderr)
    if not records:
        print("opatlas: these ops have no spelling in these frameworks", file=sys.stderr)
    if failed or unsaved or (missing and framework):
        raise typer.Exit(1)


def _lines(records: Sequence["FrameworkResult"], casts: set[str]) -> Iterator[str]:
    from opatlas.records.measurement import Status

    heading = None
    for record in (record for record in records if record.status is not Status.UNMEASURED):
        if heading != (heading := record.key[:3]):
            version = f" {record.version}" if record.version else ""
            yield f"{record.op} in {record.framework}{version}: {record.spelling}"
        start = f"  {record.dtype:5}{record.kernel:9}"
        if not record.tier:
            yield f"{start}{record.status}: {record.reason}"
            continue
        yield f"{start}{record.tier}, largest error {record.error_ulp:,.4g} ULP"
        for found in (found for found in record.differences if found.cause):
            example = found.example
            dy = f", dy = {example.d_output}" if example.d_output else ""
            place = f" {example.place}" if example.place else ""
            got = f"{example.output} = {example.got}" if example.output else example.got
            yardstick = "one rounding" if record.op in casts else "PyTorch"
            yield (
                f"    {found.cause} on {found.inputs:,} of {record.inputs:,} inputs: "
                f"{example.at}{dy}{place} gives {got}, and {yardstick} {example.expected}"
            )
