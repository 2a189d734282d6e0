"""A catalog and a cache in a scratch folder, driven through the command line."""

import contextlib
import io
import os
import subprocess
import sys
from unittest import mock

import pytest

from kernel_builds import ROOT
from opatlas.cli.main import main
from opatlas.errors import OpatlasError
from opatlas.records.saved import Saver


def run_opatlas(*arguments):
    """The status, stdout and stderr of a command in this process. Workers' output is not caught."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch.object(sys, "argv", ["opatlas", *arguments]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as stopped,
    ):
        main()
    return stopped.value.code or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()


class Project:
    def __init__(self, folder, *ops):
        self.folder = folder
        (folder / "catalog/ops").mkdir(parents=True)
        for op in ops:
            self.entry(op).write_bytes((ROOT / f"catalog/ops/{op}.yaml").read_bytes())

    def entry(self, op):
        return self.folder / f"catalog/ops/{op}.yaml"

    def edit(self, op, old, new):
        text = self.entry(op).read_text()
        assert old in text
        self.entry(op).write_text(text.replace(old, new, 1))

    def run(self, command, **environment):
        """In this process, whose workers start without importing PyTorch again."""
        with (
            mock.patch.dict(os.environ, OPATLAS_CACHE=str(self.folder / "cache"), **environment),
            contextlib.chdir(self.folder),
        ):
            return subprocess.CompletedProcess(command, *run_opatlas(*command.split()))

    def run_apart(self, command, **environment):
        return subprocess.run(
            [sys.executable, "-m", "opatlas", *command.split()],
            cwd=self.folder,
            env={**os.environ, "OPATLAS_CACHE": str(self.folder / "cache"), **environment},
            capture_output=True,
            text=True,
        )

    def tampering_compiler(self, old, new):
        """A value for CC: the real compiler, given the listing with one piece of it replaced."""
        script = self.folder / "tamper.py"
        script.write_text(
            "import subprocess, sys\n"
            f"source = sys.stdin.read().replace({old!r}, {new!r})\n"
            "sys.exit(subprocess.run(['cc', *sys.argv[1:]], input=source.encode()).returncode)\n"
        )
        return f"{sys.executable} {script}"


def shell_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def save(catalog_root, records):
    """All at once. Raises OpatlasError for the files that could not take theirs."""
    saver = Saver(catalog_root)
    saver(records)
    if saver.problems:
        raise OpatlasError("\n".join(saver.problems.values()))
    return sorted(saver.files)
