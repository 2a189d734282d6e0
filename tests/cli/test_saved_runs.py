"""Runs that go on from what is saved: --missing, --minutes, and `make gpu` on a CPU backend."""

import json
import os
import subprocess
import sys
import time

import pytest

from kernel_builds import ROOT
from opatlas.records import saved as saved_module
from opatlas.records.saved import load_saved
from scratch import Project

C_F32 = "--backend c --dtype f32"
HANG = ("return -x;", 'for (;;) __asm__ volatile("");')


def saved(project, *ops):
    return load_saved(project.folder / "catalog", ops)


def forget_cache(project):
    (project.folder / "cache").rename(project.folder / f"cache-{time.monotonic_ns()}")


def test_missing_skips_only_what_this_device_has_saved_and_is_fresh(tmp_path):
    project = Project(tmp_path, "abs", "neg")
    assert project.run(f"verify abs {C_F32} --save").returncode == 0
    forget_cache(project)
    done = project.run(f"verify {C_F32} --missing --save --require c")
    assert done.returncode == 0, done.stderr
    assert "6 cells, 3 not in the cache, 3 with a fresh saved record" in done.stderr
    (check,) = tmp_path.glob("catalog/results/*/neg.entry.check.json")
    (another := tmp_path / "catalog/results/0-another").mkdir()
    (another / check.name).write_text(check.read_text().replace('"device":"', '"device":"No '))
    assert "saved 0 files" in project.run(f"verify {C_F32} --missing --save").stderr

    forget_cache(project)
    (file,) = tmp_path.glob("catalog/results/*/abs.c.json")
    device = saved(project, "abs").measurements[0].provenance.device
    file.write_text(file.read_text().replace(f'"device":"{device}"', '"device":"Another"'))
    done = project.run(f"verify {C_F32} --missing")
    assert "6 cells, 3 not in the cache, 3 with a fresh saved record" in done.stderr

    project.edit("neg", "neg(var)", "mul(var, const(-1.0))")
    assert "3 not in the cache, 0 with" in project.run(f"verify neg {C_F32} --missing").stderr


def test_the_summary_tells_a_saved_device_from_this_one(tmp_path):
    project = Project(tmp_path, "neg")
    project.run(f"verify --precise {C_F32} --save")
    (file,) = tmp_path.glob("catalog/results/*/neg.c.precise.json")
    device = saved(project, "neg").precise[0].provenance.device
    file.write_text(file.read_text().replace(f'"device":"{device}"', '"device":"A card"'))
    here = project.run(f"verify --precise {C_F32}").stdout
    assert f"ran on {device}" in here and "ran on A card" not in here
    nowhere = project.run(f"verify --precise {C_F32}", CC="no-such-compiler").stdout
    assert "saved records from A card" in nowhere and "ran on" not in nowhere


def test_the_time_limit_stops_a_hung_kernel_and_keeps_the_ops_before_it(tmp_path, monkeypatch):
    project = Project(tmp_path, "abs", "neg")
    # The deadline comes two seconds after the first op is saved, however slow the machine is.
    clock, save, jump = time.monotonic, saved_module.Saver.__call__, []
    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(jump))

    def then_late(saver, records):
        save(saver, records)
        jump[:] = jump or [start + 300 - 2 - clock()]

    monkeypatch.setattr(saved_module.Saver, "__call__", then_late)
    monkeypatch.setattr("opatlas.runtime.worker.PATIENT", 1e5)
    start = clock()
    done = project.run(
        f"verify {C_F32} --kernel forward --save --minutes 5 --require c",
        CC=project.tampering_compiler(*HANG),
        OPATLAS_JOBS="1",
        OPATLAS_TIME_LIMIT="100000",
    )
    assert done.returncode == 0, done.stderr
    assert "out of time: 1 cells of c are left, for neg;" in done.stderr
    assert [(r.op, r.status) for r in saved(project, "abs", "neg").measurements] == [
        ("abs", "measured")
    ]


@pytest.mark.parametrize("minutes", ["0", "-1", "nan", "soon"])
def test_a_time_limit_is_a_positive_number(tmp_path, minutes):
    done = Project(tmp_path, "neg").run(f"bench --minutes={minutes}")
    assert done.returncode == 2 and "--minutes" in done.stderr


@pytest.fixture
def small_benchmarks(monkeypatch):
    """Each of these runs is real, but in this process, and stays in the cache."""
    from opatlas.measure.bench import kernel, schedule

    def in_process(function, jobs, **_):
        return ((job, function(job)) for job in jobs)

    monkeypatch.setattr(kernel, "elements", lambda *_: kernel.PATTERN)
    monkeypatch.setattr("opatlas.measure.task.run_jobs", in_process)
    return schedule


def test_an_interrupted_bench_keeps_its_timings_and_goes_on(
    tmp_path, monkeypatch, small_benchmarks
):
    project, measure, timed = Project(tmp_path, "abs", "neg"), small_benchmarks.measure, []

    def until_neg(job):
        if job.cell.entry.id == "neg":
            raise KeyboardInterrupt
        return measure(job)

    monkeypatch.setattr(small_benchmarks, "measure", until_neg)
    assert project.run(f"bench {C_F32} --save").returncode == 130
    assert {row.op for row in saved(project, "abs", "neg").throughput} == {"abs"}

    monkeypatch.setattr(small_benchmarks, "measure", lambda job: timed.append(job) or measure(job))
    assert project.run(f"bench {C_F32} --save --missing").returncode == 0
    assert {job.cell.entry.id for job in timed} == {"neg"}


def test_a_results_file_damaged_during_a_bench_loses_no_timing(
    tmp_path, monkeypatch, small_benchmarks
):
    project, measure = Project(tmp_path, "abs", "neg"), small_benchmarks.measure

    def damaging(job):
        for first in tmp_path.glob("catalog/results/*/abs.c.bench.json"):
            first.with_name("neg.c.bench.json").write_text("<<<<<<< HEAD")
        return measure(job)

    monkeypatch.setattr(small_benchmarks, "measure", damaging)
    done = project.run(f"bench {C_F32} --save")
    (spare,) = tmp_path.glob("catalog/results/*/neg.c.bench.unsaved")
    assert done.returncode == 1 and "damaged" in done.stderr and str(spare.name) in done.stderr
    assert spare.with_suffix(".json").read_text() == "<<<<<<< HEAD"

    monkeypatch.setattr(small_benchmarks, "measure", None)
    assert "neg.c.bench.json:1:1: damaged" in project.run(f"bench {C_F32} --save").stderr
    spare.replace(spare.with_suffix(".json"))
    assert len(saved(project, "abs", "neg").throughput) == 4


def test_make_gpu_verifies_first_survives_failures_and_installs_nothing(tmp_path):
    project = Project(tmp_path, "abs", "neg")
    for name in ("Makefile", "generator", "tools"):
        (tmp_path / name).symlink_to(ROOT / name)
    project.edit("neg", "neg(var)", "var")  # a wrong entry

    def make(*settings):
        command = ["make", "gpu", "INSTALL=no", f"PYTHON={sys.executable}", *settings]
        hidden = {"OPATLAS_CACHE": str(tmp_path / "cache"), "CUDA_VISIBLE_DEVICES": ""}
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | hidden, capture_output=True, text=True
        )

    done = make("BACKENDS=c", "MINUTES=0.0001")
    assert done.returncode == 0 and done.stderr.count("left for the next run") == 3
    assert not (tmp_path / "catalog/results").exists()

    done = make("BACKENDS=cuda_c,c", "MINUTES=9")
    steps = [line.split()[2:4] for line in done.stderr.splitlines() if line.startswith("== ")]
    assert steps == [["verify", "--backend"], ["verify", "--precise"], ["bench", "--backend"]]
    assert done.returncode and "cuda_c cannot run here" in done.stderr
    results = saved(project, "abs", "neg")
    assert {r.op for r in results.measurements if r.failed} == {"neg"}
    assert {r.op for r in results.precise} == {"abs", "neg"}
    assert {(row.op, row.dtype) for row in results.throughput} == {("abs", "f32"), ("abs", "bf16")}
    assert not list(tmp_path.glob(".venv*"))

    again = json.loads(project.run("bench abs --backend c --dtype f32 --missing --json").stdout)
    assert again["rows"] == []
