"""`opatlas compare`, with JAX, ONNX Runtime, NumPy and PyTorch really run."""

import json
import math

import pytest

from opatlas.catalog.load import load_catalog
from opatlas.measure.compare import schedule
from opatlas.measure.compare.saved import resolved
from opatlas.records.measurement import Status
from opatlas.records.saved import load_saved
from scratch import Project
from snippets import unreproduced

OPS = (
    "add_rms_norm",
    "cross_entropy",
    "elu",
    "gelu",
    "hardsigmoid",
    "logit",
    "maximum",
    "rms_norm",
    "rope_interleaved",
    "round",
    "sign",
    "swiglu",
    "tanh",
    "to_e5m2",
)
RUNS = (
    "gelu maximum round --framework jax --dtype f32",
    "elu hardsigmoid rms_norm sign to_e5m2 --framework onnxruntime",
    "add_rms_norm cross_entropy rope_interleaved --framework onnxruntime --dtype f32",
    "swiglu tanh --framework onnxruntime --dtype f32",
    "sign to_e5m2 --framework numpy",
    "logit --framework pytorch --dtype f32 --dtype f16",
    "add_rms_norm cross_entropy rope_interleaved --framework pytorch --dtype f16",
)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    project, rows = Project(tmp_path_factory.mktemp("compare"), *OPS), []
    for run in RUNS:
        done = project.run(f"compare {run} --save --json", OPATLAS_JOBS="1")
        assert done.returncode == 0, done.stderr
        rows += json.loads(done.stdout)["frameworks"]
    return project, rows


@pytest.fixture
def row(measured):
    def find(spelling, dtype="f32", kernel="forward"):
        wanted = {"spelling": spelling, "dtype": dtype, "kernel": kernel}
        (found,) = (row for row in measured[1] if wanted.items() <= row.items())
        return found

    return find


def shown(project):
    catalog = load_catalog(project.folder / "catalog")
    return catalog, resolved(catalog.entries, load_saved(catalog.root, OPS).frameworks)


def test_the_default_gelu_of_jax_is_the_tanh_form(row):
    example = row("jax.nn.gelu(x)")["examples"]["different_function"]
    x = float(example["input"])
    tanh_form = x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    assert float(example["got"]) == pytest.approx(tanh_form, rel=1e-6)
    assert float(example["expected"]) == pytest.approx(x / 2 * (1 + math.erf(x / 2**0.5)), rel=1e-6)
    assert "different_function" in row("jax.nn.gelu(x)", kernel="backward")["causes"]
    # Whether PyTorch's negative tail is -0 or +0 depends on its vector code.
    causes = set(row("jax.nn.gelu(x, approximate=False)")["causes"])
    assert causes - {"signed_zero"} == {"flushes_subnormals"}


def test_onnx_pairs_halves_unless_it_is_told_otherwise(row):
    assert "different_function" in row("RotaryEmbedding(x, cos, sin)")["causes"]
    assert row("RotaryEmbedding(x, cos, sin, interleaved=1)")["tier"] in ("gold", "silver")


def test_a_spelling_may_give_two_outputs_or_take_an_index(row):
    fused = "(RMSNormalization(Add(x, residual), weight{}), Add(x, residual))"
    assert row(fused.format(""))["examples"]["different_function"]["output"] == "output"
    assert row(fused.format(", epsilon=1e-06"))["causes"] == []
    assert row('SoftmaxCrossEntropyLoss(x, target, reduction="none")')["causes"] == []


def test_jax_flushes_subnormals_and_nothing_else_is_blamed_for_it(row):
    found = row("jnp.maximum(a, b)")
    # Which of two zeros is the larger depends on PyTorch's vector code.
    assert set(found["causes"]) - {"signed_zero"} == {"flushes_subnormals"}
    example = found["examples"]["flushes_subnormals"]
    assert float(example["got"]) == 0 < abs(float(example["expected"])) < 2**-126


def test_a_formula_that_cancels_to_zero_is_not_taken_for_flushing(row):
    assert row("Elu(x)")["causes"] == ["lost_accuracy"]
    example = row("Elu(x)")["examples"]["lost_accuracy"]
    assert -1e-6 < float(example["input"]) < 0 and example["ulps"] > 1e6


def test_a_loss_that_shows_only_at_extreme_sizes_is_marked(row):
    example = row("Tanh(x)")["examples"]["lost_accuracy"]
    assert example["extreme_sizes"] and abs(float(example["input"])) < 1e-30
    assert "extreme_sizes" not in row("Elu(x)")["examples"]["lost_accuracy"]


def test_a_jump_is_a_breakpoint_and_a_cancellation_is_not(row):
    assert row("jax.lax.round(x)")["causes"] == ["special_values"]
    example = row("jax.lax.round(x)")["examples"]["special_values"]
    assert [example[key] for key in ("at", "input", "got")] == ["breakpoint", "0.5", "1.0"]
    assert row("Mul(Swish(gate), up)")["causes"] == ["lost_accuracy"]


def test_another_slope_and_another_epsilon_are_other_functions(row):
    example = row("HardSigmoid(x)")["examples"]["different_function"]
    assert float(example["got"]) == pytest.approx(0.2 * float(example["input"]) + 0.5)
    assert "different_function" in row("HardSigmoid(x)", "f16")["causes"]
    assert "different_function" not in row("HardSigmoid(x, alpha=0.16666667)")["causes"]
    assert "different_function" in row("RMSNormalization(x, weight)")["causes"]
    assert row("RMSNormalization(x, weight, epsilon=1e-06)")["causes"] == []


def test_a_difference_at_nan_is_named(row):
    example = row("np.sign(x)")["examples"]["special_values"]
    assert [example[key] for key in ("at", "got", "expected")] == ["nan", "NaN", "0.0"]


def test_pytorch_is_run_in_the_type_itself(row):
    assert (row("torch.logit(x)")["tier"], row("torch.logit(x)")["causes"]) == ("gold", [])
    narrow = row("torch.logit(x)", "f16")
    assert narrow["error_ulp"] == 512 and narrow["reference_error_ulp"] < 1
    assert "lost_accuracy" in narrow["causes"] and narrow["exhaustive"]


def test_a_cast_is_held_to_one_rounding(row):
    saturated = row("Cast(x, to=FLOAT8E5M2)")["examples"]["special_values"]
    assert (saturated["input"], saturated["got"], saturated["expected"]) == (
        "inf",
        "57344.0",
        "inf",
    )
    spelling = "x.astype(ml_dtypes.float8_e5m2)"
    assert row(spelling)["tier"] == "gold"
    assert "double_rounding" in row("Cast(x, to=FLOAT8E5M2)", "f64")["causes"]
    assert "double_rounding" not in row("Cast(x, to=FLOAT8E5M2)")["causes"]


def test_a_type_that_is_refused_is_unsupported(row):
    assert row("np.sign(x)", "bf16")["status"] == row("Elu(x)", "bf16")["status"] == "unsupported"
    assert row("Sign(x)", "bf16")["status"] == "measured"


def test_what_was_saved_is_what_was_printed(measured):
    records = [record for record in shown(measured[0])[1] if record.provenance]
    rows = [json.loads(json.dumps(record.row)) for record in records]
    assert sorted(map(json.dumps, rows)) == sorted(map(json.dumps, measured[1]))
    assert all(row["version"] in row["toolchain"] and row["device"] for row in rows)


def test_the_code_on_a_page_prints_both_results(measured):
    catalog, records = shown(measured[0])
    outcomes = [unreproduced(e, [r for r in records if r.op == e.id]) for e in catalog.entries]
    assert [failure for _, failed in outcomes for failure in failed] == []
    assert all(ran for ran, _ in outcomes)


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("{alpha: 1.0}", "{alpha: 0.5}", Status.STALE),
        ("call(expm1, var)", "call(tanh, var)", Status.STALE),
        ("F.elu(x, alpha)", "F.celu(x, alpha)", Status.STALE),
        ("Elu(x)", "Elu(x, alpha=alpha)", Status.UNMEASURED),
        ("op_expr(bpd_elu", "op_expr(another_name", Status.MEASURED),
    ],
)
def test_a_record_goes_stale_with_what_it_tested(measured, tmp_path, old, new, status):
    project = Project(tmp_path, "elu")
    (tmp_path / "catalog/results").symlink_to(measured[0].folder / "catalog/results")
    project.edit("elu", old, new)
    record = next(r for r in shown(project)[1] if r.framework == "onnxruntime")
    assert record.status is status
    assert bool(record.tier) == bool(record.differences) == (status is Status.MEASURED)


def test_a_spelling_that_does_not_run_fails_and_spoils_no_other(tmp_path):
    project = Project(tmp_path, "sign")
    project.edit("sign", "numpy: np.sign(x)", "numpy: ['np.sign(x, alpha=1)', np.abs(x)]")
    done = project.run("compare --framework numpy --dtype f16")
    assert done.returncode == 1
    assert "sign: np.sign(x, alpha=1): " in done.stderr and "alpha" in done.stdout
    assert "different_function" in done.stdout.partition("np.abs(x)")[2]


def test_a_framework_that_is_missing_fails_only_if_it_was_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(schedule, "why_missing", lambda framework: f"no {framework.name} here")
    project = Project(tmp_path, "sign")
    done = project.run("compare --save")
    assert (done.returncode, done.stdout) == (0, "") and "no JAX here" in done.stderr
    assert not (tmp_path / "catalog/results").exists()
    assert project.run("compare --framework jax").returncode == 1


@pytest.mark.parametrize(
    ("option", "words"),
    [("--framework jaxx", "did you mean 'jax'"), ("--dtype f64", "compared in f32, f16, bf16")],
)
def test_bad_usage(tmp_path, option, words):
    done = Project(tmp_path, "sign").run(f"compare {option}")
    assert done.returncode == 2 and words in done.stderr
