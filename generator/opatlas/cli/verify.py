"""`opatlas verify`."""

import itertools
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeVar

import typer

from opatlas.cli import options
from opatlas.errors import UsageError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, DType

if TYPE_CHECKING:
    from opatlas.catalog.model import Catalog, Entry
    from opatlas.emit.registry import Backend
    from opatlas.measure.agenda import Agenda
    from opatlas.measure.plan import PlannedCell
    from opatlas.measure.verify.schedule import Verifier
    from opatlas.records.cell import Cell
    from opatlas.records.measurement import Measurement
    from opatlas.records.saved import Saved, Saver
    from opatlas.runtime.runner import Toolchain

P = TypeVar("P", bound="PlannedCell")
M = TypeVar("M", bound="Measurement")

_FAILURES_SHOWN_AN_OP = 6


def verify(
    ops: options.OpsArgument = None,
    backend: options.BackendsOption = None,
    dtype: options.DTypesOption = None,
    kernel: Annotated[
        list[Kernel] | None, typer.Option("--kernel", help="Only this kernel. Repeats.")
    ] = None,
    exhaustive: Annotated[
        bool,
        typer.Option(
            "--exhaustive",
            help="Also run all 2^32 f32 inputs through the forward kernel, or those of --kernel. "
            "--shard then divides the inputs.",
        ),
    ] = False,
    precise: options.PreciseOption = False,
    shard: options.ShardOption = None,
    require: Annotated[
        list[str] | None,
        typer.Option("--require", metavar="B", help="Fail unless B really runs here. Repeats."),
    ] = None,
    missing: options.MissingOption = False,
    minutes: options.MinutesOption = None,
    save: options.SaveOption = False,
    as_json: options.JsonOption = False,
    catalog_dir: options.CatalogOption = None,
) -> None:
    """Run kernels and grade them against PyTorch and exact values."""
    from opatlas.catalog.load import load_catalog, writable_catalog
    from opatlas.cli.saving import report_saving, start_agenda
    from opatlas.measure.sweep import MOST_SHARDS
    from opatlas.records.cell import status_document
    from opatlas.yardstick.inputs import covers_every_value

    deadline = options.parse_deadline(minutes)
    backends, dtypes = options.parse_backends(backend), options.parse_dtypes(dtype)
    required = [b.id for b in options.parse_backends(require)] if require else []
    if left_out := set(required) - {b.id for b in backends}:
        raise UsageError(f"--require {min(left_out)} needs --backend {min(left_out)} as well")
    index, count = options.parse_shard(shard)
    if exhaustive and count > MOST_SHARDS:
        raise UsageError(f"--exhaustive takes at most {MOST_SHARDS} shards")
    if exhaustive and F32 not in dtypes and not all(map(covers_every_value, dtypes)):
        raise UsageError(
            "--exhaustive runs all values of f32, and of no wider type or integer; "
            "add --dtype f32, or leave --exhaustive out"
        )
    if exhaustive and precise and set(kernel or ()) - {Kernel.FORWARD}:
        raise UsageError("--precise --exhaustive runs the forward kernel; leave --kernel out")
    if save:
        writable_catalog(catalog_dir)
    catalog = load_catalog(catalog_dir, only=ops or None)
    agenda, saver = start_agenda(catalog, missing, deadline, save)
    request = _Request(
        catalog, ops, backends, dtypes, kernel, (index, count), exhaustive, agenda, saver
    )
    verifier, local, cells, binding = (_precise if precise else _ordinary)(request)

    problems = _failures(binding) + _unmet(required, verifier.toolchains, local)
    if as_json:
        options.print_json(status_document((), cells) if precise else status_document(cells))
    else:
        print(_summary(cells, local))
    taken = f", {len(verifier.taken):,} with a fresh saved record" * missing
    counts = f"{len(cells):,} cells, {verifier.ran:,} not in the cache{taken}"
    print(f"opatlas: {counts}", file=sys.stderr)
    problems += report_saving(saver, [(key.backend, key.op) for key in verifier.left], "cells")
    for problem in [*_warnings(cells), *_not_offered(cells, binding), *problems]:
        print(problem, file=sys.stderr)
    if problems:
        raise typer.Exit(1)


@dataclass(frozen=True)
class _Request:
    catalog: "Catalog"
    ops: list[str] | None
    backends: Sequence["Backend"]
    dtypes: Sequence[DType]
    kernels: Sequence[Kernel] | None
    shard: tuple[int, int]
    exhaustive: bool
    agenda: "Agenda"
    saver: "Saver | None"

    def share(self, cells: Iterable[P], entries: Sequence["Entry"]) -> list[P]:
        """The cells of these kernels, and of this shard's ops unless it divides the inputs."""
        chosen = [cell for cell in cells if cell.kernel in (self.kernels or Kernel)]
        if not chosen:
            raise UsageError("no cell has this backend, dtype and kernel")
        index, count = (1, 1) if self.exhaustive else self.shard
        mine = set(entries[index - 1 :: count])
        return [cell for cell in chosen if cell.entry in mine]

    def saved(self, entries: Sequence["Entry"]) -> "Saved":
        from opatlas.records.saved import load_saved

        return load_saved(self.catalog.root, (entry.id for entry in entries))

    def saved_now(self, entries: Sequence["Entry"], before: "Saved") -> "Saved":
        """Without the records that this run has replaced."""
        return self.saved(entries) if self.saver and not self.saver.problems else before

    @property
    def for_samples(self) -> "Agenda":
        """Every shard of an exhaustive run measures the same sample, and the first saves it."""
        later = self.exhaustive and self.shard[0] > 1
        return replace(self.agenda, keep=lambda records: None) if later else self.agenda

    def swept(self, verifier: "Verifier", cells: Sequence[P], sweep: Callable[[P], M]) -> list[M]:
        """With --exhaustive: this shard's run of each cell that can have one."""
        from opatlas.measure.sweep import sweep_each

        if not self.exhaustive:
            return []
        chosen = [cell for cell in cells if self.kernels or cell.kernel is Kernel.FORWARD]
        _say_unswept(chosen, verifier)
        return sweep_each(verifier, chosen, self.shard, self.agenda, sweep)


class _Run(NamedTuple):
    verifier: "Verifier"
    local: Sequence["Measurement"]
    cells: Sequence["Cell"]
    binding: Sequence["Cell"]
    """The cells whose failure fails the command."""


def _ordinary(request: _Request) -> _Run:
    from opatlas.measure.plan import plan
    from opatlas.measure.sweep import sweep
    from opatlas.measure.variants import BACKEND, study_variants
    from opatlas.measure.verify.cells import resolve_cells
    from opatlas.measure.verify.further import with_earlier_failures
    from opatlas.measure.verify.schedule import Verifier
    from opatlas.records.cache import Cache
    from opatlas.runtime.jobs import OutOfTimeError
    from opatlas.runtime.probe import probe

    catalog, entries, cache = request.catalog, request.catalog.select(request.ops), Cache.default()
    saved, agenda = request.saved(entries), request.for_samples
    planned = request.share(plan(catalog, entries, request.backends, request.dtypes), entries)
    planned = with_earlier_failures(planned, saved.measurements)
    toolchains = probe(b.id for b in request.backends)
    verifier = Verifier(catalog, cache, toolchains, agenda, saved.measurements)
    verifier.verify(planned)
    studied = [c for c in planned if c.key[1:] == (BACKEND.id, F32.name, Kernel.FORWARD)]
    if request.saver and studied:  # only the site shows a study, and it reads the saved one
        try:
            own = [cell.entry for cell in studied]
            study_variants(own, toolchains[BACKEND.id], cache, agenda, saved.variants)
        except OutOfTimeError:
            print("opatlas: out of time: studies of variants are left", file=sys.stderr)
    swept = request.swept(verifier, planned, lambda cell: sweep(verifier, cell, request.shard))
    saved = request.saved_now(entries, saved)
    cells = resolve_cells(verifier, planned, [*swept, *saved.measurements])
    return _Run(verifier, [*verifier.local, *swept], cells, cells)


def _precise(request: _Request) -> _Run:
    from opatlas.measure.precise.plan import chosen_for_precise, plan_precise
    from opatlas.measure.precise.schedule import PreciseVerifier
    from opatlas.measure.precise.sweep import sweep_precise
    from opatlas.records.cache import Cache
    from opatlas.runtime.probe import probe

    catalog, cache = request.catalog, Cache.default()
    entries = chosen_for_precise(catalog, request.ops, request.dtypes)
    saved = request.saved(entries)
    planned = request.share(plan_precise(entries, request.backends, request.dtypes), entries)
    toolchains = probe(b.id for b in request.backends)
    verifier = PreciseVerifier(catalog, cache, toolchains, request.for_samples, saved.precise)
    verifier.verify_precise(planned)
    sampled = verifier.precise
    swept = request.swept(
        verifier, planned, lambda c: sweep_precise(verifier, c, sampled[c.key], request.shard)
    )
    cells = verifier.cells(planned, [*swept, *request.saved_now(entries, saved).precise])
    local = [*verifier.local, *swept]
    return _Run(verifier, local, cells, [cell for cell in cells if cell.promised])


def _say_unswept(chosen: Sequence["PlannedCell"], verifier: "Verifier") -> None:
    from opatlas.measure.sweep import can_sweep
    from opatlas.yardstick.inputs import covers_every_value

    for op in dict.fromkeys(cell.entry.id for cell in chosen if cell.entry.by_row):
        message = "--exhaustive does not cover an op over a row, in any dtype; its sample was run"
        print(f"opatlas: {op}: {message}", file=sys.stderr)
    left = (
        c
        for c in chosen
        if not can_sweep(verifier, c) and not covers_every_value(c.dtype, len(c.entry.inputs))
    )
    for name, group in itertools.groupby(sorted({c.key[1:3] for c in left}), itemgetter(0)):
        names = ", ".join(name for _, name in group)
        print(f"opatlas: {name}: no exhaustive run was made in {names}", file=sys.stderr)


def _not_offered(cells: Sequence["Cell"], binding: Sequence["Cell"]) -> Iterator[str]:
    bound = {cell.key.op for cell in binding}
    failed = [cell for cell in cells if cell.shown.failed and cell.key.op not in bound]
    for op, own in itertools.groupby(failed, lambda cell: cell.key.op):
        yield _failures(list(own))[0]
        yield f"{op}: warning: its page offers no such kernel; give it terms under `precise`"


def _failures(cells: Sequence["Cell"]) -> list[str]:
    """One wrong term fails a hundred cells alike. f32 forward tells it best, and comes first."""
    lines: list[str] = []
    failed = [cell.shown for cell in cells if cell.shown.failed]
    for op in dict.fromkeys(record.op for record in failed):
        own = sorted(
            (record for record in failed if record.op == op),
            key=lambda record: (record.dtype != "f32", record.kernel is Kernel.INPLACE),
        )
        lines += [record.failure for record in own[:_FAILURES_SHOWN_AN_OP]]
        if (more := len(own) - _FAILURES_SHOWN_AN_OP) > 0:
            lines.append(f"{op}: {more} more cells fail; --json lists them")
    return lines


def _warnings(cells: Sequence["Cell"]) -> Iterator[str]:
    found = {m.op: m.other_function for c in cells for m in c.measurements if m.other_function}
    for op, example in found.items():
        yield (
            f"{op}: warning: the term and the reference are different functions: at "
            f"x = {example.input} the term is exactly {example.got}, and the reference in f64 is "
            f"{example.expected}; correct `op_expr` or `reference`"
        )


def _unmet(
    required: Sequence[str],
    toolchains: Mapping[str, "Toolchain | str"],
    local: Sequence["Measurement"],
) -> list[str]:
    """By this machine's records alone: a saved result does not show that a backend runs here."""
    idle = {r.backend: r.reason for r in local if r.status in ("unmeasured", "compiled")}
    for name, found in toolchains.items():  # the selection may have no cell of this backend
        if reason := (found if isinstance(found, str) else found.cannot_run):
            idle[name] = reason
    return [f"--require {name}: it did not run: {idle[name]}" for name in required if name in idle]


def _summary(cells: Sequence["Cell"], local: Sequence["Measurement"]) -> str:
    lines = []
    for backend in dict.fromkeys(cell.key.backend for cell in cells):
        shown = [cell.shown for cell in cells if cell.key.backend == backend]
        counts = Counter(record.verdict for record in shown)
        lines.append(
            f"{backend:9} {', '.join(f'{n:,} {what}' for what, n in counts.most_common())}"
        )
        here, anywhere = (
            {r.provenance.device for r in own if r.status == "measured" and r.provenance}
            for own in ((r for r in local if r.backend == backend), shown)
        )
        lines += [f"{'':9} ran on {device}" for device in sorted(here)]
        lines += [f"{'':9} saved records from {device}" for device in sorted(anywhere - here)]
        idle = [r for r in local if r.backend == backend and r.status in ("unmeasured", "compiled")]
        lines += [f"{'':9} not run here: {why}" for why in sorted({str(r.reason) for r in idle})]
    for record in local:
        if record.part and record.status == "measured":
            share = "all" if record.exhaustive else "shard {}/{}:".format(*record.part)
            lines.append(f"{record.key}: {record.verdict} on {share} {record.inputs:,} inputs")
    return "\n".join(lines)
