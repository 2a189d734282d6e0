"""The block formats' C kernels, against the libraries that define the formats."""

import ctypes
import os
import platform
import subprocess
import sys
from pathlib import Path

import gfloat
import gfloat.formats
import gguf
import numpy as np
import pytest
import torch

from kernel_builds import shipped
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import BF16, E4M3, F16, F32
from opatlas.formats.numerics import bits_type, decode, encode, same_bits
from opatlas.listings import listing
from opatlas.site.views.block_formats import BlockFormat

COLS = 576
GLOBAL_SCALE = np.float32(0.0123)
BYTES = {
    "int8_rowwise": (COLS, 4),
    "fp8_rowwise": (COLS, 4),
    "mxfp8": (COLS, COLS // 32),
    "mxfp4": (COLS // 2, COLS // 32),
    "nvfp4": (COLS // 2, COLS // 16),
    "q8_0": (COLS // 32 * 34,),
    "q4_0": (COLS // 32 * 18,),
}
"""What each array holds of one row, by the formats' own documents."""
MX = {
    "mxfp8": gfloat.formats.format_info_mxfp8_e4m3,
    "mxfp4": gfloat.formats.format_info_mxfp4_e2m1,
}


class Kernels:
    """The listings, called as a user would call them, on f32 values that the dtype holds."""

    def __init__(self, path):
        self.library = ctypes.CDLL(path)

    def _call(self, name, kernel, dtype, arrays, rows):
        sizes = (rows, COLS) if name.endswith("rowwise") else (rows * COLS,)
        scalars = [ctypes.c_float(GLOBAL_SCALE)] * (name == "nvfp4")
        function = getattr(self.library, f"{name}_{kernel}_{dtype}")
        function(*(a.ctypes for a in arrays), *map(ctypes.c_size_t, sizes), *scalars)

    def quantize(self, name, x, dtype=F32):
        stored = [np.full(len(x) * size, 0xA5, np.uint8) for size in BYTES[name]]
        self._call(name, "quantize", dtype, [encode(x, dtype), *stored], len(x))
        return stored

    def dequantize(self, name, stored, dtype=F32):
        back = np.full((len(stored[0]) // BYTES[name][0], COLS), 0xA5, bits_type(dtype))
        self._call(name, "dequantize", dtype, [*stored, back], len(back))
        return decode(back, dtype)

    def round_trip(self, name, x):
        return self.dequantize(name, self.quantize(name, x))


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    """The 16-bit types differ only in their loads and stores, so each has a few formats."""
    wanted = [*((name, F32) for name in BYTES), ("q4_0", BF16), ("mxfp4", BF16), ("q8_0", F16)]
    source = "\n".join(listing(shipped().find(n), BACKENDS["c"], t).source for n, t in wanted)
    path = tmp_path_factory.mktemp("formats") / "kernels.so"
    flags = "-std=c11 -O3 -march=native -ffp-contract=off -fno-trapping-math -fno-math-errno"
    command = ["cc", *flags.split(), "-shared", "-fPIC", "-o", path, "-xc", "-", "-lm"]
    subprocess.run(command, input=source, text=True, check=True)
    return Kernels(path)


@pytest.fixture(scope="module")
def weights():
    """Rows of a language model's embedding and of two projections, whose values are bf16."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    try:
        path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors")
    except OSError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"needs a model from Hugging Face: {error}")
    names = "embed_tokens", "layers.0.self_attn.q_proj", "layers.29.mlp.up_proj"
    with safe_open(path, "pt") as file:
        parts = [file.get_slice(f"model.{name}.weight")[:200] for name in names]
    return torch.cat(parts).float().numpy()


def made_up():
    """Normal values of many sizes, ties, outliers, opposite extremes, and zeros of either sign."""
    random = np.random.default_rng(1)
    normal = random.standard_normal((60, COLS))
    ties = [
        np.where(np.arange(COLS) % 16 == 5, top, random.integers(-top * 4, top * 4, (8, COLS)) / 4)
        for top in (6, 7, 8, 127, 448)
    ]
    extremes = np.clip(normal[:8], -1, 1)
    outliers = np.where(random.random((8, COLS)) < 1 / 32, 1000, 1) * normal[:8]
    zeros = np.copysign(0, normal[:2])
    sized = normal * 2.0 ** np.linspace(-90, 120, len(normal))[:, None]
    return np.vstack([*ties, extremes, outliers, zeros, normal, sized]).astype(np.float32)


def hostile():
    """Down to the last subnormal and up to the largest float, and then with an infinity."""
    uniform = np.random.default_rng(2).uniform(-1, 1, (16, COLS))
    sizes = 2.0 ** np.array([*range(-149, -109, 3), 127, 127.99])
    x = (uniform * sizes[:, None]).astype(np.float32)
    infinite = np.where(np.arange(COLS) % 40 == 3, np.copysign(np.inf, uniform[0]), uniform[0])
    return np.vstack([x, infinite]).astype(np.float32)


@pytest.fixture(scope="module")
def x(weights):
    return np.vstack([made_up(), weights])


@pytest.fixture(scope="module")
def torchao(x, tmp_path_factory):
    given, answers = (tmp_path_factory.mktemp("torchao") / "arrays.npz" for _ in range(2))
    np.savez(given, x=x, global_scale=GLOBAL_SCALE)
    script = Path(__file__).with_name("torchao_answers.py")
    subprocess.run([sys.executable, script, given, answers], check=True)
    return dict(np.load(answers))


def assert_same(ours, theirs, dtype=F32):
    ours, theirs = (encode(np.ravel(values), dtype) for values in (ours, theirs))
    assert np.flatnonzero(~same_bits(ours, theirs, dtype))[:5].tolist() == []


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "dtype"), [("q8_0", F32), ("q4_0", F32), ("q8_0", F16), ("q4_0", BF16)]
)
def test_the_gguf_formats_are_ggufs_byte_for_byte(kernels, x, name, dtype):
    # Where the inverse of a scale overflows, gguf casts NaN to an integer, as the CPU happens to.
    x = np.vstack([x, hostile()]) if platform.machine() == "x86_64" else x
    x, kind = decode(encode(x, dtype), dtype), gguf.GGMLQuantizationType[name.upper()]
    blocks = gguf.quants.quantize(x, kind)
    np.testing.assert_array_equal(kernels.quantize(name, x, dtype)[0], blocks.ravel())
    blocks = np.vstack([blocks, np.random.default_rng(3).integers(0, 256, blocks.shape, np.uint8)])
    back = kernels.dequantize(name, [blocks.ravel()], dtype)
    assert_same(back, gguf.quants.dequantize(blocks, kind), dtype)


@pytest.mark.parametrize("name", MX)
def test_the_mx_formats_are_gfloats(kernels, weights, name):
    x = np.vstack([made_up()[::7], hostile(), weights[::100]])
    blocks = x.reshape(-1, 32).astype(np.float64)
    due = [gfloat.quantize_block(MX[name], block, gfloat.compute_scale_amax) for block in blocks]
    assert_same(kernels.round_trip(name, x), due)


@pytest.mark.parametrize(
    ("name", "theirs"), [("mxfp8", "mxfp8 floor"), ("mxfp4", "mxfp4 floor"), ("nvfp4", "nvfp4")]
)
def test_the_bytes_are_torchaos(kernels, x, torchao, name, theirs):
    stored = kernels.quantize(name, x)
    np.testing.assert_array_equal(stored[0], torchao[f"{theirs} codes"])
    np.testing.assert_array_equal(stored[1], torchao[f"{theirs} scales"])
    assert_same(kernels.dequantize(name, stored), torchao[f"{theirs} back"].view(np.float32))


def test_a_checkpoints_own_bf16_gives_the_same_bytes(kernels, weights):
    for ours, wide in zip(
        *(kernels.quantize("mxfp4", weights, t) for t in (BF16, F32)), strict=True
    ):
        np.testing.assert_array_equal(ours, wide)


@pytest.mark.parametrize("name", MX)
@pytest.mark.parametrize(
    ("variant", "mode"), [("scale_up", "rceil"), ("scale_even", "even"), ("scale_ceil", "ceil")]
)
def test_the_other_roundings_of_the_scale_are_torchaos(x, torchao, name, variant, mode):
    stored = BlockFormat(shipped().find(name).as_variant(variant)).stored(x.reshape(-1, 32))
    np.testing.assert_array_equal(stored["scales"].ravel(), torchao[f"{name} {mode} scales"])
    assert (torchao[f"{name} {mode} scales"] != torchao[f"{name} floor scales"]).any()


def test_the_full_range_of_int8_is_torchaos(x, torchao):
    stored = BlockFormat(shipped().find("int8_rowwise").as_variant("full_range")).stored(x)
    np.testing.assert_array_equal(stored["codes"].ravel(), torchao["int8_rowwise codes"])


@pytest.mark.parametrize(("name", "top"), [("int8_rowwise", 127), ("fp8_rowwise", 448)])
def test_the_row_formats_are_their_definitions_in_pytorch(kernels, x, name, top):
    x = np.vstack([x, hostile()[:-1]])
    rows = torch.from_numpy(x)
    scales = rows.abs().amax(-1, keepdim=True) / torch.tensor([top])
    scaled = torch.where(scales == 0, 0, rows / scales).clamp(-top, top)
    codes = scaled.round().to(torch.int8) if top == 127 else scaled.to(torch.float8_e4m3fn)
    stored = kernels.quantize(name, x)
    np.testing.assert_array_equal(stored[0], codes.view(torch.uint8).ravel())
    assert_same(stored[1].view(np.float32), scales.numpy())
    assert_same(kernels.dequantize(name, stored), (codes.float() * scales).numpy())


@pytest.mark.parametrize("name", BYTES)
def test_zeros_come_back_and_a_nan_takes_its_block_alone(kernels, name):
    x = np.zeros((2, COLS), np.float32)
    x[1, 7] = np.nan
    back, length = kernels.round_trip(name, x), shipped().find(name).block
    spoilt = np.arange(COLS) < (COLS if length == "row" else length)
    assert (back[0] == 0).all()
    np.testing.assert_array_equal(back[1], np.where(spoilt, np.nan, 0))


def test_a_scale_byte_of_255_is_nan_and_no_other(kernels):
    scales = np.resize(np.array([134, 255, 0, 254], np.uint8), COLS // 32)
    back = kernels.dequantize("mxfp8", [encode(np.ones(COLS), E4M3), scales])
    assert_same(back[0, :128:32], [128, np.nan, 2.0**-127, 2.0**127])
