import json
from pathlib import Path

import pytest

from kernel_builds import shipped
from opatlas.measure.audit import examination
from opatlas.runtime import jobs
from opatlas.runtime.worker import Worker
from opatlas.samples import audited_rows
from opatlas.samples.row_sample import sample_for
from opatlas.samples.trials import Stage, trials_for
from scratch import run_opatlas

CATALOG = Path(__file__).parents[2] / "catalog"


@pytest.fixture(scope="session")
def audit_cache(shared_folder) -> Path:
    return shared_folder / "audit-cache"


@pytest.fixture(autouse=True)
def shared_start(audit_cache, monkeypatch):
    """Hundreds of audits share a cache and a server's imports."""
    monkeypatch.setenv("OPATLAS_CACHE", str(audit_cache))
    monkeypatch.setattr(jobs, "Worker", lambda name, _: Worker(name, "opatlas.measure.audit.audit"))


@pytest.fixture
def short_trials(monkeypatch):
    """Without the call past 2^24 and the thousands of tails, which are most of an audit's time."""

    def short(*arguments):
        few_calls = (t for t in trials_for(*arguments) if len(t.rows) <= 500 * t.n)
        return (trial for trial in few_calls if trial.stage is not Stage.LARGE)

    monkeypatch.setattr(examination, "trials_for", short)


@pytest.fixture
def short_rows(monkeypatch):
    """The shorter rows of the sample, for what does not depend on a row's length."""
    monkeypatch.setattr(audited_rows, "further_lengths", lambda *_: ())
    monkeypatch.setattr(
        audited_rows, "sample_for", lambda *key: tuple(r for r in sample_for(*key) if r.cols < 1100)
    )


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `opatlas audit` in an empty folder, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*args: str) -> tuple[int, str, str]:
        return run_opatlas("audit", *args, "--catalog", str(CATALOG))

    return run


@pytest.fixture
def audit(command):
    """The JSON report for a file with this content. The status must follow from its findings."""

    def run(op: str, content: str | bytes, *options: str, name: str = "kernel.c") -> dict:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        status, out, err = command(op, name, "--json", *options)
        assert out, err
        report = json.loads(out)
        assert status == (1 if report["findings"] else 0)
        return report

    return run


@pytest.fixture
def expression(audit):
    """The report for a C loop over expressions in `x`, or in `a`, `b` and `w`; and in `dy`."""

    def run(op: str, body: str | list[str], *options: str, dtype="f32", before="") -> dict:
        bodies = [body] if isinstance(body, str) else body
        kernel = "backward" if "dy" in bodies[0] else "forward"
        count = len(shipped().find(op).inputs)
        names = [*("x" if count == 1 else "abw"[:count]), *["dy"] * (kernel == "backward")]
        element = {"f32": "float", "f64": "double", "f16": "_Float16"}[dtype]
        arrays = [f"const {element} *{name}s" for name in names]
        arrays += [f"{element} *out{i}" for i in range(len(bodies))]
        reads = ", ".join(f"{name} = {name}s[i]" for name in names)
        writes = " ".join(f"out{i}[i] = {value};" for i, value in enumerate(bodies))
        source = f"""#include <math.h>\n#include <stddef.h>\n{before}
            void {op}_{kernel}_{dtype}({", ".join(arrays)}, size_t n) {{
                for (size_t i = 0; i < n; i++) {{ {element} {reads}; {writes} }}
            }}"""
        return audit(op, source, "--kernel", kernel, "--dtype", dtype, *options)

    return run
