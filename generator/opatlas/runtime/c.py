"""C, through the system compiler."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from opatlas.emit.rendering import macro
from opatlas.records.measurement import VectorPath
from opatlas.runtime.host import load_library
from opatlas.runtime.machine import c_library, cpu_toolchain, run_tool
from opatlas.runtime.runner import CompileError, Module, Runner, UnavailableError

# The folders of a path, after any option that is joined to it: -I/a/b, --sysroot=/a/b, @a/b.
_FOLDERS = re.compile(r"(^-[A-Z]|^-[a-z]+(?=/)|)[^=,@]*/")
_PATHS: dict[str | None, VectorPath] = {
    "16": VectorPath.AVX512,
    "8": VectorPath.AVX2,
    "4": VectorPath.SSE2,
    "1": VectorPath.PLAIN,
}
"""By the lanes of a vector."""


class CRunner(Runner):
    def __init__(self, flags: tuple[str, ...]) -> None:
        super().__init__(flags)
        self.compiler = shlex.split(os.environ.get("CC", "")) or ["cc"]
        try:
            version = run_tool([*self.compiler, "--version"]).partition("\n")[0]
        except (OSError, CompileError):
            raise UnavailableError(
                f"no C compiler answers to `{Path(self.compiler[0]).name}`; "
                "install GCC or Clang, or set CC"
            ) from None
        toolchain = cpu_toolchain(f"{_name(self.compiler, version)}, {c_library()}")
        self.toolchain = replace(toolchain, vector_path=vector_path([*self.compiler, *flags]))

    def build(self, sources: Sequence[str]) -> Module:
        # GCC takes a precompiled header, if it finds one, only for the first include of a text.
        sources = sorted(sources, key=lambda source: "<immintrin.h>" not in source)
        with tempfile.TemporaryDirectory() as folder:
            library = Path(folder) / "kernels.so"
            output = ["-shared", "-fPIC", "-o", str(library)]
            run_tool([*self.compiler, *self.flags, *output, "-xc", "-", "-lm"], "\n".join(sources))
            return load_library(library)


def vector_path(command: Sequence[str]) -> VectorPath | None:
    """By the conditions at the top of a listing. None if the compiler does not show its macros."""
    conditions = re.sub(r"#include.*", "", macro("c/vectors.j2", "path_choice"))
    try:
        text = run_tool([*command, "-dM", "-E", "-xc", "-"], conditions)
    except CompileError:
        return None
    macros = dict(re.findall(r"^#define (\w+) ?(.*)", text, re.M))
    return VectorPath.NEON if "OPATLAS_NEON" in macros else _PATHS.get(macros.get("OPATLAS_LANES"))


def _name(compiler: Sequence[str], version: str) -> str:
    """The version and the arguments, and a digest of whatever they leave unsaid.

    A wrapper script answers `--version` as its compiler does, whatever flags it adds. Names are
    published, so folders are left out of them.
    """
    arguments = [_FOLDERS.sub(r"\1", word) for word in compiler[1:]]
    name = " ".join([version, *arguments])
    scripts = [_script(word) for word in compiler]
    if not any(scripts) and arguments == list(compiler[1:]):
        return name
    words = [script or word for script, word in zip(scripts, compiler, strict=True)]
    digest = hashlib.sha256(repr([*words, _effective_flags(compiler)]).encode())
    return f"{name} (custom {digest.hexdigest()[:12]})"


def _script(word: str) -> bytes | None:
    """The text of the script or response file that a word of `CC` names, if it names one."""
    path = Path(shutil.which(word) or word.removeprefix("@"))
    try:
        with path.open("rb") as file:
            return None if b"\0" in (start := file.read(1024)) else start + file.read()
    except OSError:
        return None


def _effective_flags(compiler: Sequence[str]) -> bytes:
    """What reaches GCC or Clang: a script may take flags from the environment or another file."""
    command = [*compiler, "-###", "-E", "-xc", "-"]
    log = subprocess.run(command, input=b"", capture_output=True).stderr
    return re.sub(rb'-compilation-dir=[^"]*', b"", log)  # Clang names the working directory
