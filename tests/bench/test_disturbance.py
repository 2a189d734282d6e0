"""A peer that ran badly must not flatter a kernel. The times here are given, never taken."""

import pytest

from kernel_builds import shipped
from opatlas.measure.bench.disturbance import unsteady, with_disturbances
from opatlas.measure.bench.saved import marked
from opatlas.measure.bench.schedule import Outcome, settled
from opatlas.measure.bench.timing import time_in_turns
from opatlas.records.measurement import Provenance
from opatlas.records.saved import load_saved
from opatlas.records.throughput import Peer, Regime, Throughput
from scratch import run_opatlas

CPU = Provenance(device="Cpu 9", device_kind="cpu", toolchain="cc 1", date="2026-01-02")


def run(op, copy=(80, 20), torch=(40, 20), kernel=(60, 20)):
    """The two rows of a job, from GB/s in cache and from DRAM."""
    return [
        Throughput(
            op=op,
            backend="c",
            dtype="f32",
            regime=regime,
            fingerprint="f",
            provenance=CPU,
            elements=elements,
            gb_per_s=ours,
            gel_per_s=ours / 8,
            spread=0.01,
            vs_copy=ours / plain,
            vs_torch=ours / theirs,
        )
        for regime, elements, ours, plain, theirs in zip(
            Regime, (1 << 16, 1 << 24), kernel, copy, torch, strict=True
        )
    ]


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ({}, [(), ()]),
        ({"torch": (0.5, 0.5)}, [(), ()]),
        ({"torch": (16, 4)}, [(), ()]),
        ({"torch": (8, 20)}, [(), ()]),
        ({"kernel": (1, 1)}, [(), ()]),
        ({"torch": (40, 3)}, [(), (Peer.TORCH,)]),
        ({"copy": (80, 8)}, [(), (Peer.COPY,)]),
        ({"copy": (30, 20)}, [(Peer.COPY,), ()]),
        ({"copy": (80, 3), "torch": (40, 3)}, [(), (Peer.COPY, Peer.TORCH)]),
    ],
)
def test_a_peer_is_disturbed_only_where_other_rows_contradict_it(rates, expected):
    rows = with_disturbances(run("abs", **rates) + run("neg"))
    assert [row.disturbed for row in rows] == [*expected, (), ()]


def test_a_peer_whose_times_scatter_is_disturbed_and_stays_so():
    scattered = iter([1e-4, 3e-4] * 20)
    timers = {Peer.COPY: lambda n: 1e-4 * n, Peer.TORCH: lambda n: next(scattered) * n}
    peers = unsteady(time_in_turns(timers))
    assert peers == (Peer.TORCH,)
    rows = [row.model_copy(update={"disturbed": peers}) for row in run("neg")]
    assert with_disturbances(rows) == rows


def test_a_disturbed_job_is_timed_once_more_and_marked_if_it_stays_so():
    bad, asked = {"torch": (40, 3)}, []
    tries = {"abs": iter([{}]), "neg": iter([bad, {}]), "relu": iter([bad, bad])}

    def time(jobs):
        asked.append(list(jobs))
        return {op: run(op, **next(tries[op])) for op in jobs}

    rows = settled(list(tries), time)
    assert asked == [["abs", "neg", "relu"], ["neg", "relu"]]
    assert [(row.vs_torch, row.disturbed) for row in rows if row.regime is Regime.DRAM] == [
        (1, ()),
        (1, ()),
        (20 / 3, (Peer.TORCH,)),
    ]


def test_no_shipped_relu_beats_pytorch_twice_over_from_dram_unmarked():
    catalog = shipped()
    rows = marked(load_saved(catalog.root, ["relu"]).throughput, catalog.entries)
    sound = [r for r in rows if r.regime is Regime.DRAM and Peer.TORCH not in r.disturbed]
    assert max(row.vs_torch or 0 for row in sound) < 2
    assert sum(bool(row.disturbed) for row in rows) <= 1


def test_the_summary_gives_the_median_and_the_slower_ops_without_disturbed_rows(monkeypatch):
    peers = {"abs": (40, 25), "neg": (40, 25), "relu": (16, 4), "exp": (40, 2)}
    rows = with_disturbances([row for op, torch in peers.items() for row in run(op, torch=torch)])
    monkeypatch.setattr("opatlas.measure.bench.schedule.run_benchmarks", lambda *_: Outcome(rows))
    status, out, _ = run_opatlas("bench", "neg", "--catalog", str(shipped().root))
    assert status == 0
    assert "dram on Cpu 9: median 0.80x PyTorch, 2 of 3 ops slower, geometric mean 1.47x" in out
    assert "10.00?" in out
    assert "looks disturbed" in out
