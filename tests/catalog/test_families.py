"""The files of models: the shipped ones against Transformers' source, and broken ones."""

import ast
import importlib.util
import re
import subprocess
from pathlib import Path

import pytest

from kernel_builds import ROOT, shipped
from opatlas.catalog.families import load_families
from opatlas.catalog.load import load_catalog
from opatlas.site.views.models import emit_command
from scratch import Project, run_opatlas

FAMILIES = {family.id: family for family in load_families(shipped())}
EXAMPLE = re.search(
    r"```yaml.*?\n(.*?)```", (ROOT / "docs/adding-a-model.md").read_text("utf-8"), re.S
)[1]
ACTIVATIONS = {
    "silu": {"swiglu", "swiglu_clamped"},
    "gelu": {"gelu"},
    "gelu_new": {"gelu_tanh"},
    "gelu_pytorch_tanh": {"geglu_tanh"},
}


def in_transformers(family):
    """Its modelling code, and its configurations' defaults. Importing them would take seconds."""
    if not (installed := importlib.util.find_spec("transformers")):
        pytest.skip("needs Transformers")
    code, defaults = "", {}
    for source in family.sources:
        path = Path(installed.origin).parent / source.url.partition("/src/transformers/")[2]
        code += path.read_text("utf-8")
        configuration = path.with_name(path.name.replace("modeling", "configuration"))
        for node in ast.walk(ast.parse(configuration.read_text("utf-8"))):
            if isinstance(node, ast.AnnAssign) and isinstance(node.value, ast.Constant):
                defaults.setdefault(ast.unparse(node.target), set()).add(node.value.value)
    return code, {key: values - {None} for key, values in defaults.items()}


@pytest.mark.parametrize("name", ["bert", "gemma", "gpt2", "gpt_oss", "llama", "qwen"])
def test_a_shipped_model_has_the_names_values_and_activation_of_transformers(name):
    family = FAMILIES[name]
    code, defaults = in_transformers(family)
    for part in family.parts:
        assert re.search(rf"\b{part.code}\b", code), part.where
        assert part.config.keys() == part.params.keys()
        for parameter, key in part.config.items():
            assert f"config.{key}" in code
            assert defaults[key] == {part.params[parameter]}
    (activation,) = {
        value
        for key in ("hidden_act", "hidden_activation", "activation_function")
        for value in defaults.get(key, ())
    }
    assert next(p.op for p in family.parts if p.where == "Activation") in ACTIVATIONS[activation]


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_its_command_gives_one_file_with_a_kernel_for_each_op(family):
    status, source, errors = run_opatlas(*emit_command(family, shipped(), "bf16").split()[1:])
    assert status == 0, errors
    for op in family.ops:
        runtime = "_runtime" * bool(shipped().find(op).constants)
        assert re.search(rf"\bvoid {op}{runtime}_forward_bf16\(", source)
    subprocess.run(
        ["cc", "-fsyntax-only", "-Werror", "-xc", "-"], input=source.encode(), check=True
    )


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, "add", "gelu_tanh", "layer_norm")
    (tmp_path / "catalog/models").mkdir()
    (tmp_path / "catalog/models/mixer.yaml").write_text(EXAMPLE)
    return project


def test_the_manuals_example_is_sound(project):
    for command in ("check", "check catalog"):
        assert project.run(command).stderr == "3 entries, 1 model, no problems\n"
    assert project.run("check catalog/models").stderr == "1 model, no problems\n"
    assert project.run("check add").stderr == "1 entry, no problems\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("op: gelu_tanh", "op: gelu_tan", "12:13: no op has the id 'gelu_tan'; did you mean"),
        ("{eps:", "{epsilon:", "9:18: layer_norm has no parameter 'epsilon'"),
        ("1.0e-6", "small", "9:23: 'eps' must be a number"),
        ("params: {eps: 1.0e-6}", "config: {eps: e}", "9:18: 'eps' has no value"),
        ("        op: layer_norm\n", "", "8:9: only a part with an 'op' has 'params'"),
        ("residual: true", "residul: true", "17:9: unknown key 'residul'; did you mean"),
        ("op: gelu_tanh", "residual: true", "4:5: item 1 of 'stages' has two residuals"),
        ("- where: Up projection", "- Up projection", "10:9: item 2 of 'parts' must be a mapping"),
        ("name: Mixer\n", "", "1:1: the key 'name' is missing"),
        (EXAMPLE, "- a", "1:1: a model is a list of 'key: value' lines"),
    ],
)
def test_a_fault_is_placed_and_stops_no_work_on_ops(project, old, new, message):
    (project.folder / "catalog/models/mixer.yaml").write_text(EXAMPLE.replace(old, new))
    done = project.run("check catalog/models/mixer.yaml")
    assert done.returncode == 1
    assert done.stdout.startswith(f"catalog/models/mixer.yaml:{message}")
    assert len(load_catalog(project.folder / "catalog").entries) == 3


def test_a_model_with_a_broken_op_stays_out_of_a_build_of_the_others(project):
    project.edit("add", "op_expr:", "op_exp:")
    assert load_families(load_catalog(project.folder / "catalog", ["gelu_tanh"])) == ()
