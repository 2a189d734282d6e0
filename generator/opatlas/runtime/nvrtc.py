"""NVRTC: CUDA C to machine code, with or without a GPU."""

from collections.abc import Sequence
from typing import Any

from opatlas.runtime.runner import CompileError, UnavailableError, how_to_get


class Nvrtc:
    def __init__(self) -> None:
        try:
            from cuda.bindings import nvrtc
            from cuda.pathfinder import find_nvidia_header_directory

            self.api = nvrtc
            self.version = ".".join(map(str, self._checked(nvrtc.nvrtcVersion())))
            self.architectures: list[int] = self._checked(nvrtc.nvrtcGetSupportedArchs())[0]
            self.headers = find_nvidia_header_directory("cudart")
        except (ImportError, RuntimeError, OSError):
            self.headers = None
        if self.headers is None:
            raise UnavailableError(
                f"NVRTC or the CUDA headers are missing; {how_to_get('nvrtc')}, "
                "or `gpu` to run kernels too (neither exists for macOS)"
            )

    def cubin(self, source: str, architecture: int, flags: Sequence[str]) -> bytes:
        """Machine code rather than PTX, which a driver older than NVRTC would reject."""
        api = self.api
        options = [*flags, f"--gpu-architecture=sm_{architecture}", f"-I{self.headers}"]
        (program,) = self._checked(
            api.nvrtcCreateProgram(source.encode(), b"kernels.cu", 0, [], [])
        )
        try:
            (status,) = api.nvrtcCompileProgram(
                program, len(options), [o.encode() for o in options]
            )
            if status:
                log = b" " * self._checked(api.nvrtcGetProgramLogSize(program))[0]
                self._checked(api.nvrtcGetProgramLog(program, log))
                text = log.rstrip(b"\0").decode(errors="replace").strip()
                raise CompileError(f"NVRTC failed: {text[:1500]}")
            code: bytes = b" " * self._checked(api.nvrtcGetCUBINSize(program))[0]
            self._checked(api.nvrtcGetCUBIN(program, code))
            return code
        finally:
            api.nvrtcDestroyProgram(program)

    @staticmethod
    def _checked(result: tuple[Any, ...]) -> tuple[Any, ...]:
        if result[0]:
            raise CompileError(f"NVRTC failed: {result[0]!r}")
        return result[1:]
