"""The scripts behind the Makefile, with stand-ins for the package managers."""

import runpy
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from kernel_builds import ROOT
from scratch import shell_script

TOOLS = ROOT / "tools"


def fetch(tmp_path, *tools):
    command = [sys.executable, TOOLS / "fetch_tools.py", "tools", *tools]
    environment = {"PATH": str(tmp_path / "bin")}
    return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)


def test_a_tool_that_cannot_be_had_takes_one_line(tmp_path):
    done = fetch(tmp_path, "mlir", "spirv")
    assert done.returncode == 0
    mlir, spirv = done.stderr.splitlines()
    assert "no apt-get" in mlir and "no micromamba" in spirv


@pytest.mark.parametrize("ending", ["exit 1", "kill -KILL $PPID"])
def test_half_a_fetch_is_not_taken_as_done(tmp_path, ending):
    conda, folder = tmp_path / "bin/micromamba", tmp_path / "tools/spirv"
    make = f"{shutil.which('mkdir')} -p '{folder}'"
    shell_script(conda, f"{make}/half; {ending}")
    fetch(tmp_path, "spirv")
    shell_script(conda, f"{make}/whole")
    fetch(tmp_path, "spirv")
    shell_script(conda, f"{make}/again")
    assert fetch(tmp_path, "spirv").stderr == ""
    assert [path.name for path in folder.iterdir()] == ["whole"]


def make_venv(tmp_path, fails_on):
    """The exit status, and the commands that reached the environment's pip."""
    log, folder = tmp_path / "log", tmp_path / "venv"
    log.write_text("")
    shell_script(
        folder / "bin/python", f'echo "$*" >> "{log}"\ncase "$*" in *{fails_on}*) exit 1; esac'
    )
    (folder / "pyvenv.cfg").touch()
    extras = ["--extras", "site", "--optional", "llvm", "opencl", "--pip", "--no-cache-dir"]
    done = subprocess.run([sys.executable, TOOLS / "make_venv.py", folder, *extras])
    return done.returncode, [line for line in log.read_text().splitlines() if " install " in line]


def test_set_up_carries_on_where_it_stopped_and_can_do_without_a_toolchain(tmp_path):
    assert make_venv(tmp_path, fails_on="mkdocs")[0] == 1
    half_installed = tmp_path / "venv/lib/python3/site-packages/mkdocs-1.6.1.dist-info"
    half_installed.mkdir(parents=True)

    status, commands = make_venv(tmp_path, fails_on="llvmlite")
    assert status == 0 and not half_installed.exists()
    assert "mkdocs" in commands[0] and "pyopencl" in commands[2]
    assert all("--no-cache-dir --constraint" in command for command in commands)

    status, (command,) = make_venv(tmp_path, fails_on="nothing-at-all")
    assert "llvmlite" in command
    assert make_venv(tmp_path, fails_on="nothing-at-all") == (0, [])


def test_every_requirement_is_pinned():
    setup = runpy.run_path(str(TOOLS / "make_venv.py"))
    project = tomllib.loads(setup["PROJECT"])["project"]
    pins = setup["pins"]([TOOLS.parent / "constraints.txt", TOOLS / "constraints-cuda12.txt"])
    pinned = [line.partition("==")[0] for line in pins.splitlines()]
    assert pinned.count("cuda-bindings") == 1
    lines = [*project["dependencies"], *setup["requirements"](project["optional-dependencies"])]
    assert {canonicalize_name(Requirement(line).name) for line in lines} - set(pinned) == set()
