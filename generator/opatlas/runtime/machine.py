"""This machine: its CPU, and the programs installed on it."""

import functools
import os
import platform
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from opatlas.runtime.runner import CompileError, Toolchain

_LONGEST_LOG = 1500


@functools.cache
def cpu_name() -> str:
    try:
        lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    except OSError:
        return _sysctl("machdep.cpu.brand_string") or platform.processor() or platform.machine()
    info = {key.strip(): value.strip() for key, _, value in (s.partition(":") for s in lines)}
    name = " ".join(info.get("model name", platform.machine()).split())
    # A hypervisor often hides the model, and the numbers are then all that tells CPUs apart.
    if "cpu family" in info:
        return f"{name} (family {info['cpu family']}, model {info.get('model')})"
    return f"{name} (part {info['CPU part']})" if "CPU part" in info else name


def cpu_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpu_toolchain(name: str) -> Toolchain:
    return Toolchain(name, cpu_name(), "cpu", cache_bytes=_last_level_cache())


def c_library() -> str:
    return " ".join(platform.libc_ver()).strip() or f"{platform.system()} {platform.release()}"


def tools_folder() -> Path:
    """Where `make tools` unpacks what pip cannot give: beside the virtual environment."""
    return Path(os.environ.get("OPATLAS_TOOLS") or Path(sys.prefix).parent / ".tools")


def run_tool(command: Sequence[str], text: str = "", env: Mapping[str, str] | None = None) -> str:
    """A compiler's standard output for this standard input."""
    done = subprocess.run(
        command, input=text, env=env, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        log = done.stderr.strip()[:_LONGEST_LOG] or f"exit status {done.returncode}"
        raise CompileError(f"{Path(command[0]).name} failed: {log}")
    return done.stdout


def _last_level_cache() -> int:
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    known = [int(size.read_text().strip().removesuffix("K")) << 10 for size in sizes]
    return max(known) if known else int(_sysctl("hw.l2cachesize") or 0)


def _sysctl(name: str) -> str:
    try:
        return run_tool(["sysctl", "-n", name]).strip()
    except (OSError, CompileError):
        return ""
