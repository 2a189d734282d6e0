"""A Python function on arrays, given as an object or by its name in a file."""

import importlib
import importlib.util
import inspect
import math
import operator
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from opatlas.errors import UsageError, did_you_mean
from opatlas.expr.signature import Kernel, Signature
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, encode
from opatlas.harness.subject import KernelRuleError, OutOfBoundsError, Subject
from opatlas.runtime.runner import CompileError, Pointer, Toolchain
from opatlas.subjects.arrays import ArrayLibrary

Function = Callable[..., Any]

_HARMLESS = np.full(1024, 2)
_HARMLESS_ROWS = np.arange(1, 1025).reshape(4, -1) / 256
_LONGEST_MESSAGE = 400


@dataclass(frozen=True)
class PythonKernel:
    name: str
    find: Callable[[], Function]
    """Unless `in_process`, it is pickled, and called in a worker."""
    signature: Signature
    library: type[ArrayLibrary]
    device: str = "cpu"
    in_process: bool = False
    on_host = False
    owns_memory = True
    prototype = None

    def __post_init__(self) -> None:
        if self.signature.kernel is Kernel.INPLACE and not self.library.mutable:
            raise UsageError(
                f"{self.library.name} arrays cannot be changed, so they have no in-place kernel; "
                "audit the forward one"
            )

    def load(self, dtype: DType) -> tuple[Subject, Toolchain]:
        try:
            subject = _FunctionSubject(
                self.find(), self.signature, self.library(dtype, self.device)
            )
            subject.try_out()
        except UsageError as error:
            raise UsageError(f"{self.name} cannot be graded: {error}") from error.__cause__
        toolchain = subject.library.toolchain
        return subject, replace(toolchain, name=f"{toolchain.name}, {subject.manner}")


class _FunctionSubject(Subject):
    def __init__(self, function: Function, signature: Signature, library: ArrayLibrary) -> None:
        self.function, self.signature, self.library = function, signature, library
        self.differentiated = signature.is_backward and not _takes_gradient(function, signature)
        passed = signature.inputs if self.differentiated else signature.reads
        form = f"f({', '.join(operand.array for operand in passed)})"
        self.manner = f"differentiating {form}" if self.differentiated else f"calling {form}"

    def try_out(self) -> None:
        """A function that fails on harmless numbers was misunderstood, and gets no verdict."""
        library, reads = self.library, self.signature.reads
        if self.differentiated and not library.differentiates:
            raise UsageError(
                f"{library.name} does not differentiate, so a backward kernel must be "
                f"f({', '.join(operand.array for operand in reads)})"
            )
        try:
            bits = encode(_HARMLESS_ROWS if self.signature.by_row else _HARMLESS, library.dtype)
            self._results([bits[0] if operand.is_column else bits for operand in reads])
        except OutOfBoundsError:
            pass  # a fault of the kernel's own, which the trials will show
        except KernelRuleError as error:
            raise UsageError(
                f"on {self.manner} with {library.name} arrays of {library.dtype.numpy_name}, "
                f"{error}. Check the array library, the dtype and the kind of kernel"
            ) from error.__cause__

    def call(self, pointers: Sequence[Pointer], *sizes: int, few_threads: bool = False) -> None:
        memory = {}
        for arg, pointer in zip(self.signature.arrays, pointers, strict=True):
            shape = arg.shape(sizes)
            memory[arg.name] = pointer.memory[pointer.start :][: math.prod(shape)].reshape(shape)
        results = self._results([memory[operand.array] for operand in self.signature.reads])
        for name, bits in zip(self.signature.writes, results, strict=True):
            memory[name][:] = bits

    def _results(self, given: Sequence[Array]) -> list[Array]:
        library, signature = self.library, self.signature
        try:
            with library.mode():
                arrays = [library.from_bits(bits) for bits in given]
                returned = self._apply(arrays)
                results = [self._bits(a, given[0].shape) for a in self._outputs(returned, arrays)]
                after = [library.to_bits(array) for array in arrays if library.mutable]
        except (KernelRuleError, UsageError):
            raise
        except (Exception, SystemExit) as error:
            raise KernelRuleError(f"it raised {_described(error)}") from error
        for operand, before, now in zip(signature.reads, given, after, strict=False):
            if operand.array not in signature.writes and not np.array_equal(before, now):
                raise OutOfBoundsError(f"it changed `{operand.array}`, which it may only read")
        return results

    def _apply(self, arrays: Sequence[Any]) -> Any:
        if not self.differentiated:
            return self.function(*arrays)
        varying = [self.signature.names.index(name) for name in self.signature.gradients]
        return self.library.gradients(self.function, arrays[:-1], varying, arrays[-1])

    def _outputs(self, returned: Any, arrays: Sequence[Any]) -> list[Any]:
        library, writes = self.library, self.signature.writes
        if self.signature.kernel is Kernel.INPLACE:
            if library.is_array(returned) and not np.array_equal(
                library.to_bits(returned), library.to_bits(arrays[0])
            ):
                raise KernelRuleError(
                    f"it returned its result, and did not put it in `{writes[0]}`"
                )
            return [arrays[0]]
        several = isinstance(returned, tuple | list) and len(returned) <= len(arrays)
        # As in autograd, None may stand for an input that has no gradient.
        outputs = [part for part in returned if part is not None] if several else [returned]
        if len(outputs) != len(writes):
            wanted = ", ".join(writes)
            raise KernelRuleError(f"it must return ({wanted}), and returned {len(outputs)} of them")
        return outputs

    def _bits(self, array: Any, shape: tuple[int, ...]) -> Array:
        library = self.library
        if not library.is_array(array):
            raise KernelRuleError(f"it returned {type(array).__name__}, not a {library.name} array")
        if (name := library.dtype_name(array)) != library.dtype.numpy_name:
            raise KernelRuleError(f"it returned {name}, not {library.dtype.numpy_name}")
        if (bits := library.to_bits(array)).shape != shape:
            raise KernelRuleError(f"it returned the shape {bits.shape}, not {shape}")
        return bits


def _takes_gradient(function: Function, signature: Signature) -> bool:
    """Whether it needs more arguments than the op has inputs. `silu(x, inplace=False)` does not."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # built into an extension
        return False
    needed = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    return len(needed) > len(signature.inputs)


def _described(error: BaseException) -> str:
    """With the line of the user's code that led to it."""
    ours = (str(Path(__file__).parent), str(Path(importlib.__file__).parent), "<")
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours)
    ]
    frames = [f for f in frames if "site-packages" not in f.filename] or frames
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    text = " ".join(str(error).split())[:_LONGEST_MESSAGE].rstrip(".")
    return f"{type(error).__name__}{place}{text and ': '}{text}"


def function_in(path: Path, symbol: str, init: str | None = None) -> Function:
    """Runs the file, so this is for workers only. Raises CompileError or UsageError."""
    try:
        module = _import(path.resolve())
        if init:
            _attribute(module, init, "--init")()
        return _attribute(module, symbol, "--symbol")
    except UsageError:
        raise
    except ModuleNotFoundError as error:
        raise UsageError(f"{_described(error)}; install it beside opatlas") from None
    except (Exception, SystemExit) as error:
        raise CompileError(_described(error)) from None


def _import(path: Path) -> ModuleType:
    """As a member of its package, or else with the files beside it in reach, as a script has."""
    root = next(folder for folder in path.parents if not (folder / "__init__.py").is_file())
    sys.path.insert(0, str(root))
    if root != path.parent:
        dotted = ".".join(path.relative_to(root).with_suffix("").parts)
        return importlib.import_module(dotted.removesuffix(".__init__"))
    spec = importlib.util.spec_from_file_location("audited", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _attribute(module: ModuleType, dotted: str, option: str) -> Function:
    try:
        function: Function = operator.attrgetter(dotted)(module)
    except AttributeError:
        hint = did_you_mean(dotted, [name for name, v in vars(module).items() if callable(v)])
        raise UsageError(
            f"it has no function named {dotted}{hint or '.'} Give its name with {option}"
        ) from None
    if not callable(function):
        raise UsageError(f"{dotted} is of type {type(function).__name__}, and cannot be called")
    return function
