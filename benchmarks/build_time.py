"""How long the site takes to build, in units of what stock Material takes on the same pages.

    python benchmarks/build_time.py                       # every row
    python benchmarks/build_time.py --row warm --row edit --cache .cache/opatlas
    python benchmarks/build_time.py --row scale --scale-backend c

The unit is `mkdocs build` on what `opatlas export` writes. All work is on a copy of the project.
"""

import argparse
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from opatlas.catalog.load import load_catalog

REPOSITORY = Path(__file__).resolve().parents[1]
ROWS = ("warm", "cold", "edit", "scale")
TARGETS = {"warm": 0.7, "cold": 3.0, "edit": 1.2, "scale": 12.0}
MEMORY_TARGET_GB = 4.0
COPIES = 10


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_gb: float
    """Of the largest single process."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s | {self.peak_gb:.2f} GB"


@dataclass(frozen=True)
class Project:
    root: Path
    cache: Path
    backends: tuple[str, ...] = ()

    def run(self, *command: str) -> Timing:
        print(f"{self.root.name}: {' '.join(command)}", file=sys.stderr, flush=True)
        settings = {
            k: v for k, v in os.environ.items() if k not in ("OPATLAS_OPS", "OPATLAS_VERIFY")
        }
        settings |= {"OPATLAS_CACHE": str(self.cache), "OPATLAS_BACKENDS": ",".join(self.backends)}
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, "-m", *command],
                cwd=self.root,
                env=settings,
                stdout=log,
                stderr=log,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.perf_counter() - start, status
            if status:
                log.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{log.read()}")
        return Timing(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9)

    def build(self, repeats: int = 1) -> Timing:
        return median([self.run("mkdocs", "build") for _ in range(repeats)])


def median(timings: list[Timing]) -> Timing:
    return Timing(statistics.median(t.seconds for t in timings), max(t.peak_gb for t in timings))


def copy_project(root: Path, ops: list[str]) -> Path:
    shutil.copytree(REPOSITORY / "docs", root / "docs")
    shutil.copytree(REPOSITORY / "catalog", root / "catalog")
    shutil.copy(REPOSITORY / "mkdocs.yml", root)
    catalog = load_catalog(root / "catalog")
    for entry in set(catalog.entries) - set(catalog.select(ops)):
        entry.path.unlink()
    if ops:  # a model names ops that are now gone
        shutil.rmtree(root / "catalog/models")
    return root


def edit_term(project: Project, op: str) -> None:
    """Negates one op and its reference: a new function, so nothing cached for it can be reused."""
    entry = load_catalog(project.root / "catalog").find(op)
    keys = yaml.safe_load(entry.path.read_text("utf-8"))
    term = re.sub(r"(?s)^op_expr\(\w+,(.*)\)\.$", r"\1", keys["op_expr"].strip())
    keys |= {"op_expr": f"neg({term})", "reference": f"-({keys['reference']})"}
    if entry.grad_expr:
        keys["grad_expr"] = f"neg({keys['grad_expr'].strip()})"
    if entry.bounds:
        keys["bounds"] = [-end for end in reversed(entry.bounds)]
    if entry.precise:
        keys["precise"] = {key: f"neg({text.strip()})" for key, text in keys["precise"].items()}
    entry.path.write_text(yaml.safe_dump(keys, sort_keys=False, allow_unicode=True), "utf-8")


def multiply_ops(root: Path) -> None:
    for entry in load_catalog(root / "catalog").entries:
        keys = yaml.safe_load(entry.path.read_text("utf-8"))
        for unique in ("aliases", "dispatch_id", "emitted"):
            keys.pop(unique, None)
        for copy in range(2, COPIES + 1):
            op = f"{entry.id}_copy{copy}"
            twin = keys | {"name": f"{keys['name']} ({copy})"}
            if entry.op_expr.fact_name:
                twin["op_expr"] = re.sub(r"op_expr\(\w+,", f"op_expr(bpd_{op},", keys["op_expr"])
            entry.path.with_stem(op).write_text(
                yaml.safe_dump(twin, sort_keys=False, allow_unicode=True), "utf-8"
            )


def report(what: str, timing: Timing, base: float, unit: str, target: float) -> None:
    ratio = timing.seconds / base
    verdict = "met" if ratio <= target and timing.peak_gb < MEMORY_TARGET_GB else "MISSED"
    print(f"| {what} | {timing} | {ratio:.2f}{unit} | {target:g}{unit}: {verdict} |", flush=True)


def measure_units(work: Path, options: argparse.Namespace, rows: list[str]) -> None:
    project = Project(copy_project(work / "project", options.op), work / "cache")
    if "cold" not in rows and options.cache:
        shutil.copytree(options.cache, project.cache)
    first = project.build()
    project.run("opatlas", "export", str(work / "export"))
    unit = Project(work / "export", project.cache).build(options.repeats)
    print(f"| stock Material on the export | {unit} | 1 unit | |", flush=True)
    if "cold" in rows:
        report("empty cache", first, unit.seconds, " units", TARGETS["cold"])
    if "warm" in rows:
        report(
            "warm cache", project.build(options.repeats), unit.seconds, " units", TARGETS["warm"]
        )
    if "edit" in rows:
        timings = []
        for _ in range(options.repeats):
            edit_term(project, options.edit)
            timings.append(project.build())
        report("after editing one term", median(timings), unit.seconds, " units", TARGETS["edit"])


def measure_scale(work: Path, options: argparse.Namespace) -> None:
    # A cache of its own: what an earlier row left would give the original ops more to show.
    backends = tuple(options.scale_backend)
    project = Project(copy_project(work / "scale", options.op), work / "scale-cache", backends)
    shutil.rmtree(project.root / "catalog/results", ignore_errors=True)
    project.build()
    base = project.build(options.repeats)
    print(f"| the catalog once, warm | {base} | 1× | |")
    multiply_ops(project.root)
    project.build()
    report("ten times the ops, warm", project.build(), base.seconds, "×", TARGETS["scale"])
    print("\nThe last two rows are without saved results, which the copied ops would lack.")
    if backends:
        print(
            f"In both only {', '.join(backends)} ran, to shorten the filling of the cache. "
            "The other backends have their pages and listings, with unmeasured cells."
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--row", action="append", choices=ROWS, help="only this row; repeats")
    add("--op", action="append", default=[], help="a catalog of only this op; repeats")
    add("--edit", metavar="OP", default="gelu", help="the op whose term is edited (%(default)s)")
    add(
        "--repeats",
        type=int,
        default=3,
        help="builds to take the median of; the long ones run once",
    )
    add("--cache", type=Path, help="start from a copy of this cache, unless the cold row is wanted")
    add("--scale-backend", action="append", default=[], help="the scale row runs only it; repeats")
    options = parser.parse_args()
    rows = options.row or list(ROWS)

    ops = len(load_catalog(REPOSITORY / "catalog").select(options.op))
    print(f"{ops} ops, {os.cpu_count()} cores, {platform.machine()}")
    print(
        "\n| build | time | largest process | ratio | target |\n|---|---|---|---|---|", flush=True
    )
    with tempfile.TemporaryDirectory(prefix="opatlas-build-time-") as folder:
        if set(rows) - {"scale"}:
            measure_units(Path(folder), options, rows)
        if "scale" in rows:
            measure_scale(Path(folder), options)


if __name__ == "__main__":
    main()
