"""Reading the outputs that somebody's hardware gave for the test vectors."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tokenize import TokenError

import numpy as np

from opatlas.errors import UsageError
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, bits_type, decode, encode, same_bits, show_bits
from opatlas.grade.results.graded import Results
from opatlas.measure.audit.observation import Observation
from opatlas.records.findings import Call, Fault, FaultRegion, Finding, Note, Remark, Symptom
from opatlas.samples.batch import Batch
from opatlas.samples.elements import Inputs

# A file may have several runs, comments and further columns. These limits allow for that, and bound
# the memory that reading takes. All are for each test vector, and `_SPARE` vectors more.
_MOST_BYTES, _MOST_LINES, _MOST_PIECES = 512, 4, 48
_SPARE = 1024
_LARGEST = 64 << 20
_LINE_END = re.compile(r"\r\n?|[\n\v\f\x1c-\x1e\x85\u2028\u2029]")  # as in str.splitlines
_PIECE = re.compile(r"[^\s,;]+|[,;\t]")
_HEX = re.compile(r"(0x)?[0-9a-f]+", re.I)
_COMMAS = str.maketrans(";\t", ",,")
_OUTPUT_NAMES = {"output", "outputs", "out", "y", "result", "got", "actual"}
_REFERENCE_NAMES = {
    "expected",
    "exact",
    "correct",
    "correctly",
    "reference",
    "ref",
    "pytorch",
    "torch",
}
_ACCEPTED = (
    "FILE is source (.c, .cpp, .py, .cu, .cl), a shared library, or outputs for the test vectors: "
    "raw little-endian bits, .npy, or lines of hex with the output alone or after its input"
)
_NPY = "Save one output for each test vector, as its value or its bits, and check --dtype"

_Table = tuple[Array, list[str]]
"""The bits of outputs, alone or after their inputs, and where each row is in the file."""


class _NotTextError(Exception):
    """Says where, since the file may be damaged text as well as raw bits."""


def read_outputs(path: Path, sample: Sequence[Batch]) -> Observation:
    flat = [batch.elements for batch in sample]
    arrays = tuple(map(np.concatenate, zip(*(part.arrays for part in flat), strict=True)))
    inputs = Inputs(flat[0].dtype, arrays, flat[0].signature, scalars=flat[0].scalars)
    if inputs.signature.is_backward:
        raise UsageError("the test vectors are forward only; audit a backward kernel by its code")
    content = _content(path, inputs)
    if content.startswith(np.lib.format.MAGIC_PREFIX):
        table, places = _npy(path, content, inputs)
    else:
        try:
            table, places = _table(path, _text(path, content, inputs), inputs)
        except _NotTextError as error:
            table, places = _raw(path, content, inputs, str(error)), []
    # Where an element is not told by its operands, the order must be that of the vectors.
    any_order = table.shape[1] > 1 and sample[0].independent_elements
    rows, bits = (
        _matched(table, places, inputs) if any_order else _in_order(path, table, places, inputs)
    )
    findings = []
    if len(missing := np.setdiff1d(np.arange(len(inputs)), rows)):
        first = inputs.example(missing[0], 0, "")
        finding = Finding(
            kind=Fault.UNWRITTEN,
            symptom=Symptom.MISSING_OUTPUTS,
            inputs=len(missing),
            region=FaultRegion(of=len(inputs)),
            facts={"file": str(path), "input": first.at, "bits": first.input_bits},
        )
        findings.append(finding)
    repeated = np.ones(len(rows), np.intp)
    repeated[np.unique(rows, return_index=True)[1]] = 0
    results = Results(sample, np.zeros(len(rows), np.uint8), rows, bits, repeated, (None, Call()))
    note = Note(kind=Remark.NOT_CHECKED, symptom=Symptom.VALUES_ONLY)
    return Observation([results], None, findings, [note])


def _most(each: int, inputs: Inputs) -> int:
    return each * (len(inputs) + _SPARE)


def _too_much(path: Path, amount: str, inputs: Inputs) -> UsageError:
    return UsageError(
        f"{path} has {amount}, far more than the outputs for this op's {len(inputs):,} "
        f"{inputs.dtype} test vectors take; give one output for each, and check OP and --dtype"
    )


def _content(path: Path, inputs: Inputs) -> bytes:
    most = min(_most(_MOST_BYTES, inputs), _LARGEST)
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            content = file.read(most + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"{path} cannot be read: {error}") from None
    if len(content) > most:
        raise _too_much(path, f"over {most:,} bytes", inputs)
    return content


def _text(path: Path, content: bytes, inputs: Inputs) -> str:
    # Only a mark makes it UTF-16. By its zero bytes, a raw f16 1.0 would read as the text "<".
    marked = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if marked else "utf-8-sig")
    except UnicodeDecodeError as error:
        line, byte = error.object.count(b"\n", 0, error.start) + 1, error.object[error.start]
        raise _NotTextError(f"line {line} has the byte {byte:#04x}") from None
    for pattern, each, what in (
        (_LINE_END, _MOST_LINES, "lines"),
        (_PIECE, _MOST_PIECES, "words and separators"),
    ):
        if next(islice(pattern.finditer(text), most := _most(each, inputs), None), None):
            raise _too_much(path, f"over {most:,} {what}", inputs)
    if not (visible := "".join(text.split())).isprintable():
        odd = next(character for character in visible if not character.isprintable())
        line = text.count("\n", 0, text.index(odd)) + 1
        raise _NotTextError(f"line {line} has the unprintable character U+{ord(odd):04X}")
    return text


def _raw(path: Path, content: bytes, inputs: Inputs, why_not_text: str) -> Array:
    dtype = inputs.dtype
    if len(content) != len(inputs) * dtype.size:
        raise UsageError(
            f"{path} is neither plain text nor raw outputs. If it is text, {why_not_text}; save it "
            f"as plain UTF-8. If it is raw, it has {len(content):,} bytes, where this op's "
            f"{len(inputs):,} {dtype} test vectors take {len(inputs) * dtype.size:,}; "
            "check OP and --dtype"
        )
    return np.frombuffer(content, f"<u{dtype.size}").astype(inputs.arrays[0].dtype)[:, None]


def _npy(path: Path, content: bytes, inputs: Inputs) -> _Table:
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False).squeeze()
    except (ValueError, EOFError, MemoryError, OverflowError, TokenError) as error:
        raise UsageError(f"{path} cannot be read: {error}. {_NPY}") from None
    if array.ndim not in (1, 2) or not array.size:
        raise UsageError(f"{path} has the shape {array.shape}. {_NPY}")
    if len(array) > _most(_MOST_LINES, inputs):
        raise _too_much(path, f"{len(array):,} outputs", inputs)
    table = array[:, None] if array.ndim == 1 else array
    columns = _by_position(path, table.shape[1], inputs)
    bits = _bits(path, np.ascontiguousarray(table[:, columns]), inputs.dtype)
    return bits, [f"{path}[{row}]" for row in range(len(bits))]


def _bits(path: Path, array: Array, dtype: DType) -> Array:
    """From the dtype's bits, or from its values in any type that holds them exactly."""
    array, kind = array.astype(array.dtype.newbyteorder("=")), array.dtype.kind
    # NumPy saves a type that is not its own, such as bfloat16, as `void`.
    if array.itemsize == dtype.size and (kind in "iuV" or array.dtype.name == dtype.numpy_name):
        return array.view(bits_type(dtype))
    if kind in ("f" if dtype.is_float else "iu"):
        bits = encode(array, dtype)
        if np.array_equal(decode(bits, dtype), array, equal_nan=True):
            return bits
    raise UsageError(f"{path} holds {array.dtype} numbers that are not {dtype}'s. {_NPY}")


def _table(path: Path, text: str, inputs: Inputs) -> _Table:
    numbered = enumerate(text.splitlines(), 1)
    lines = {f"{path}:{n}": c for n, line in numbered if (c := _cells(f"{path}:{n}", line))}
    heading: tuple[str, list[str]] | None = None
    for first in list(lines):
        if not _is_heading(lines[first], heading[1] if heading else []):
            break
        heading = first, lines.pop(first)  # a title may come before the column names
    if not lines:
        raise UsageError(f"{path} holds no outputs. {_ACCEPTED}")
    words = {place: " ".join(cells).split() for place, cells in lines.items()}
    width, columns = len(next(iter(words.values()))), None
    if heading:
        place, names = heading
        # With commas, a name may have spaces in it and a cell may be empty.
        spaced = " ".join(names).split()
        if len(names) > 1 and any(len(w) != len(spaced) for w in words.values()):
            if len(names) * len(lines) > _most(_MOST_PIECES, inputs):
                raise _too_much(path, f"{len(lines):,} lines of {len(names):,} columns", inputs)
            words = {place: [*c, *[""] * (len(names) - len(c))] for place, c in lines.items()}
            width = len(names)
        else:
            names = spaced
        columns = _by_name(place, names, inputs) if len(names) == width > 1 else None
    columns = columns or _by_position(path, width, inputs)
    table = [_row(place, cells, width, columns, inputs.dtype) for place, cells in words.items()]
    return np.array(table, bits_type(inputs.dtype)), list(words)


def _cells(place: str, line: str) -> list[str]:
    line = line.partition("#")[0].strip(" ").translate(_COMMAS)
    try:
        cells = next(
            csv.reader([line], delimiter="," if "," in line else " ", skipinitialspace=True)
        )
    except csv.Error as error:
        raise UsageError(f"{place}: {error}. {_ACCEPTED}") from None
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _is_heading(cells: list[str], above: list[str]) -> bool:
    """A name such as `a` is hex too. Unless it has names `above`, a row starts and ends in hex."""
    words = " ".join(cells).split()
    if not (words[0][0].isalpha() or words[0][0] == "_"):
        return False
    if not _OUTPUT_NAMES.isdisjoint(words):
        return True
    for name, cell in zip(above, cells, strict=False):
        if _OUTPUT_NAMES.intersection(name.lower().split()) and _HEX.fullmatch(cell):
            return False
    return not (_HEX.fullmatch(words[0]) and _HEX.fullmatch(words[-1]))


def _by_name(place: str, names: list[str], inputs: Inputs) -> list[int] | None:
    """The column of each input, and then the output's. None if the names say nothing new."""
    own = [name.lower() for name in inputs.signature.names]
    roles = [{*own, "input", "inputs", "in"}] if len(own) == 1 else [{name} for name in own]
    roles.append(_OUTPUT_NAMES - set(own))
    parts = [{name.lower(), *re.findall("[a-z]+", name.lower())} for name in names]
    found = [
        [at for at, part in enumerate(parts) if part & role and not part & _REFERENCE_NAMES]
        for role in roles
    ]
    if any(len(candidates) > 1 for candidates in found):
        raise _unclear(place, inputs)
    known = {role: candidates[0] for role, candidates in enumerate(found) if candidates}
    if len(known) == len(roles) - 1 == len(names) - 1:  # one column is left, for one role
        left = min(set(range(len(names))) - set(known.values()))
        known = {role: known.get(role, left) for role in range(len(roles))}
    if len(set(known.values())) == len(roles):
        return list(known.values())
    if list(known) == [len(own)] and len(names) not in (len(roles), len(roles) + 2):
        return list(known.values())
    usual = [*range(len(own)), len(names) - 1]
    if any(usual[role] != column for role, column in known.items()):
        raise _unclear(place, inputs)
    return None


def _unclear(place: str, inputs: Inputs) -> UsageError:
    wanted = ", ".join(inputs.signature.arguments)
    return UsageError(f"{place}: it is not clear which column is which; name one each: {wanted}")


def _by_position(path: Path, width: int, inputs: Inputs) -> list[int]:
    count = len(inputs.arrays)
    # One column more might be the vectors themselves, whose last would pass for the kernel's.
    if width not in (1, count + 1, count + 3):
        raise UsageError(
            f"{path} has {width} columns. Give the output alone, after its input{'s' * (count > 1)}"
            f", or after the {count + 2} columns of the test vectors"
        )
    return [*range(count), width - 1] if width > 1 else [0]


def _row(place: str, cells: list[str], width: int, columns: list[int], dtype: DType) -> list[int]:
    if len(cells) != width:
        raise UsageError(f"{place}: {len(cells)} columns, where the first line has {width}")
    for word in (words := [cells[column] for column in columns]):
        if not _HEX.fullmatch(word):
            raise UsageError(f"{place}: '{word[:40]}' is not a bit pattern in hex. {_ACCEPTED}")
        if int(word, 16) >> dtype.bits:
            raise UsageError(f"{place}: {word[:40]} is too wide for {dtype}; check --dtype")
    return [int(word, 16) for word in words]


def _in_order(path: Path, table: Array, places: list[str], inputs: Inputs) -> tuple[Array, Array]:
    """Each output with its row of the vectors, which is its own."""
    dtype = inputs.dtype
    if len(table) != len(inputs):
        raise UsageError(
            f"{path} has {len(table):,} outputs, but this op has {len(inputs):,} "
            f"{dtype} test vectors; check OP and --dtype"
        )
    known = np.stack(inputs.arrays, axis=1)[:, : table.shape[1] - 1]
    for at in np.flatnonzero(~same_bits(table[:, :-1], known, dtype).all(axis=1))[:1]:
        raise UsageError(
            f"{places[at]}: these are not the inputs of that line of the test vectors; "
            "keep their order, and check OP and --dtype"
        )
    return np.arange(len(inputs)), table[:, -1]


def _matched(table: Array, places: list[str], inputs: Inputs) -> tuple[Array, Array]:
    """Each output with the rows of the vectors that have its inputs."""
    dtype = inputs.dtype
    rows_of, pairs = defaultdict(list), []
    for row, operands in enumerate(np.stack(inputs.arrays, axis=1).tolist()):
        rows_of[*operands].append(row)
    for place, (*operands, output) in zip(places, table.tolist(), strict=True):
        if not (rows := rows_of.get(tuple(operands))):
            raise UsageError(
                f"{place}: {', '.join(show_bits(bits, dtype) for bits in operands)} is "
                f"not an input of this op's {dtype} test vectors; check OP and --dtype"
            )
        pairs += [(row, output) for row in rows]
    distinct = np.array(list(dict.fromkeys(pairs)), np.uint64).reshape(-1, 2)
    return distinct[:, 0].astype(np.intp), distinct[:, 1].astype(table.dtype)
