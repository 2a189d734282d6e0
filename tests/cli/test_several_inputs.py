"""Ops with several inputs, through the commands."""

import gzip
import json
import re

import numpy as np
import pytest

from kernel_builds import shipped
from opatlas.downloads.vectors import vector_files
from opatlas.records.cache import Cache
from scratch import Project

VERIFY = "verify --backend c --dtype f32 --json"


def with_term(folder, op, term):
    project = Project(folder, op)
    text = project.entry(op).read_text()
    project.entry(op).write_text(re.sub(r"(?ms)^op_expr:.*?(?=^\w)", f"op_expr: {term}\n", text))
    return project


def cells(done):
    return {cell["kernel"]: cell for cell in json.loads(done.stdout)["cells"]}


@pytest.mark.parametrize(
    ("op", "term"),
    [
        ("remainder", "sub(a, mul(b, call(floor, div(a, b))))"),
        ("maximum", "sel(ge(a, b), a, b)"),
        ("hypot", "call(sqrt, add(mul(a, a), mul(b, b)))"),
        ("lerp", "add(start, mul(weight, sub(end, start)))"),
    ],
)
def test_a_formula_that_has_shipped_wrong_is_a_mismatch(tmp_path, op, term):
    done = with_term(tmp_path, op, term).run(f"{VERIFY} --kernel forward")
    assert (done.returncode, cells(done)["forward"]["tier"]) == (1, "mismatch")
    assert all(f"{name} = " in done.stderr for name in shipped().find(op).inputs)


def test_a_cell_shows_its_worst_gradient_and_tries_its_input_again(tmp_path):
    project = Project(tmp_path, "sub")
    project.edit("sub", "reference:", "grad_expr: {b: dy}\nreference:")
    found = cells(project.run(f"{VERIFY} --save"))
    assert (found["forward"]["tier"], found["backward"]["tier"]) == ("gold", "mismatch")
    example = found["backward"]["example"]
    assert (example["input_names"], example["output"]) == ("a, b", "d_b")
    assert cells(project.run(VERIFY))["backward"]["differing"] == found["backward"]["inputs"]


def test_only_every_pair_of_a_byte_is_exhaustive(tmp_path):
    command = "verify --backend c --kernel forward --dtype i8 --dtype f16 --dtype f32 --json"
    done = Project(tmp_path, "add").run(f"{command} --exhaustive")
    found = {c["dtype"]: (c["exhaustive"], c["tier"]) for c in json.loads(done.stdout)["cells"]}
    assert found == {"f32": (False, "gold"), "f16": (False, "gold"), "i8": (True, "gold")}
    assert "no exhaustive run was made in f16, f32" in done.stderr


def test_a_record_counts_its_ill_conditioned_inputs(tmp_path):
    done = Project(tmp_path, "geglu").run(f"{VERIFY} --kernel forward")
    assert (done.returncode, cells(done)["forward"]["tier"]) == (0, "bronze")
    assert cells(done)["forward"]["ill_conditioned"] > 0


def test_vectors_have_a_column_for_each_input(tmp_path):
    file = vector_files([shipped().find("div")], Cache(tmp_path))["div", "f32"]
    lines = gzip.decompress(file.content).decode().splitlines()
    assert "# inputs: a b" in lines
    rows = [line.split() for line in lines if "#" not in line and "x" not in line]
    a, b, rounded, pytorch = np.array([[int(w, 16) for w in r] for r in rows], "u4").T
    with np.errstate(all="ignore"):
        quotient = (a.view("f4") / b.view("f4")).view("u4")
    assert len(rows) > 10_000
    assert (quotient == rounded).all() and (quotient == pytorch).all()


def test_a_benchmark_counts_the_bytes_of_every_array(tmp_path):
    done = Project(tmp_path, "lerp").run("bench --backend c --dtype f32 --regime cache --json")
    for row in json.loads(done.stdout)["rows"]:
        assert row["gb_per_s"] == pytest.approx(4 * 4 * row["gel_per_s"], rel=2e-3)
        assert row["vs_torch"] > 0
    assert done.returncode == 0
