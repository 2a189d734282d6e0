"""Somebody's kernel once it is loaded."""

from opatlas.formats.dtypes import DType
from opatlas.harness.float_mode import FloatMode
from opatlas.harness.subject import Loadable
from opatlas.runtime.worker import allow, kernel_time_limit

_SECONDS_TO_BUILD = 120


class Loaded:
    """Call the subject inside `mode.entered()` only."""

    def __init__(self, kernel: Loadable, dtype: DType, _jobs: object = None) -> None:
        allow(kernel_time_limit() + _SECONDS_TO_BUILD)
        self.mode = FloatMode()
        with self.mode.entered():
            self.subject, self.toolchain = kernel.load(dtype)
