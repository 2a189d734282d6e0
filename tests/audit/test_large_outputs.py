"""A file with far more outputs than there are vectors is refused before it is parsed."""

import gzip
import io
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from kernel_builds import shipped
from opatlas.errors import UsageError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import E5M2, F32
from opatlas.measure.audit.outputs import read_outputs
from opatlas.samples.elements import inputs_for


def npy(count, dtype) -> bytes:
    np.save(file := io.BytesIO(), np.zeros(count, dtype))
    return file.getvalue()


FILES = {
    "22-million-lines.csv.gz": lambda: gzip.compress(b"0\n" * 1_000_000) * 22,
    "60-megabytes.npy.gz": lambda: gzip.compress(npy(15_000_000, np.float32), 1),
    "bytes.npy": lambda: npy(2_000_000, np.uint8),
    "no-bytes.npy": lambda: npy(10**9, "V0"),
    "lines.txt": lambda: b"0\r" * 2_000_000,
    "blank.txt": lambda: b"\n" * 2_000_000,
    "one-line.csv": lambda: b"00," * 1_000_000,
    "wide-heading.csv": lambda: b"output" + b",z" * 5000 + b"\n0" * 5000,
}


@pytest.mark.parametrize("name", FILES)
def test_it_is_refused_with_little_memory(tmp_path, name):
    inputs = inputs_for(shipped().find("neg"), F32, Kernel.FORWARD)
    (path := tmp_path / name).write_bytes(FILES[name]())
    tracemalloc.start()
    try:
        with pytest.raises(UsageError, match="far more than the outputs for this op's"):
            read_outputs(path, [inputs])
        assert tracemalloc.get_traced_memory()[1] < 60 << 20
    finally:
        tracemalloc.stop()


def test_the_status_is_2(command):
    Path("out.npy").write_bytes(npy(1_000_000, np.float32))
    status, out, err = command("neg", "out.npy")
    assert (status, out) == (2, "") and err.startswith("out.npy has 1,000,000 outputs")


def test_a_few_runs_in_one_file_are_read(tmp_path):
    inputs = inputs_for(shipped().find("neg"), E5M2, Kernel.FORWARD)
    (path := tmp_path / "out.txt").write_text("".join(f"{x:x} 0\n" for x in range(256)) * 4)
    assert len(read_outputs(path, [inputs]).results[0]) == 256
