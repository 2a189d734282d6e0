import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from opatlas.catalog.reading import read_entry
from opatlas.listings import emitted_block
from scratch import run_opatlas


@pytest.fixture
def opatlas(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    return run_opatlas


@pytest.fixture
def mine(opatlas) -> Path:
    assert opatlas("new", "mine")[:2] == (0, "catalog/ops/mine.yaml\n")
    return Path("catalog/ops/mine.yaml")


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.mark.parametrize("op", ["mine", "no", "null", "var", "op_expr"])
def test_a_new_entry_passes_check(opatlas, op):
    opatlas("new", op)
    assert opatlas("check") == (0, "", "1 entry, no problems\n")


def test_the_examples_in_a_new_entry_pass_check_too(opatlas, mine):
    required, optional = mine.read_text(encoding="utf-8").split("# Everything below is optional.")
    mine.write_text(required + re.sub(r"(?m)^# ?", "", optional), encoding="utf-8")
    assert opatlas("check")[:2] == (0, "")
    assert read_entry(mine).entry.variants


def test_a_new_entry_points_editors_at_the_schema(opatlas, mine):
    target = mine.read_text(encoding="utf-8").splitlines()[0].partition("$schema=")[2]
    assert json.loads((mine.parent / target).read_bytes()) == json.loads(opatlas("schema")[1])


def test_a_new_entry_lists_the_categories_in_use(opatlas, mine):
    edit(mine, "Uncategorized", "Bell curves")
    opatlas("new", "other")
    assert "#   Bell curves\n" in mine.with_stem("other").read_text(encoding="utf-8")


@pytest.mark.parametrize("existing", ["mine.yaml", "mine.yml", "Mine.yaml"])
def test_new_never_overwrites(opatlas, mine, existing):
    path = mine.rename(mine.with_name(existing))
    path.write_text("[ half typed")
    status, _, error = opatlas("new", "mine")
    assert (status, existing in error) == (2, True)
    assert [(p, p.read_text()) for p in path.parent.iterdir()] == [(path, "[ half typed")]


@pytest.mark.parametrize("op", ["Leaky-ReLU", "../up", "2x", ""])
def test_new_refuses_what_is_not_an_id(opatlas, op):
    status, _, error = opatlas("new", op)
    assert (status, "a-z" in error) == (2, True)
    assert list(Path().iterdir()) == []


def test_check_prints_each_problem_with_its_place(opatlas, mine):
    edit(mine, "    mul(var, var)).", "    call(expm, x)).")
    line = mine.read_text(encoding="utf-8").splitlines().index("    call(expm, x)).") + 1
    assert opatlas("check", str(mine)) == (
        1,
        f"{mine}:{line}:10: unknown function 'expm'; did you mean 'expm1'?\n"
        f"{mine}:{line}:16: unknown name 'x'; the input is written var\n",
        "1 entry, 2 problems\n",
    )


def test_check_passes_with_a_warning(opatlas, mine):
    opatlas("new", "other")
    edit(mine, "Uncategorized", "Uncategorised")
    status, output, _ = opatlas("check", "mine")
    assert (status, "warning:" in output) == (0, True)


def test_check_reports_a_formula_that_cannot_be_rendered(opatlas, mine):
    pytest.importorskip("latex2mathml")
    edit(mine, "f(x) = x^2", r"\left( x^")
    status, output, _ = opatlas("check")
    assert (status, "formula" in output) == (1, True)


@pytest.mark.parametrize("value", [r"'\left( x^'", r"{x: '\left( x^'}", r'"\beta x"'])
def test_check_reports_such_a_grad_formula_too(opatlas, mine, value):
    pytest.importorskip("latex2mathml")
    edit(mine, "\nreference:", f"\ngrad_formula: {value}\nreference:")
    line = mine.read_text("utf-8").partition("\ngrad_formula")[0].count("\n") + 2
    status, output, _ = opatlas("check")
    assert (status, f".yaml:{line}:" in output) == (1, True)


def test_check_of_a_missing_file_is_bad_usage(opatlas):
    assert opatlas("check", "gone.yaml")[0] == 2


def test_check_needs_no_utf8_locale_and_no_heavy_library(mine):
    edit(mine, "title:", "“títle”:")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-X", "importtime", "-m", "opatlas", "check"]
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
    assert "unknown key '“títle”'" in done.stdout
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "yaml" in imported
    assert not imported & {"numpy", "torch", "matplotlib", "mkdocs"}


def test_sync_writes_the_block_and_check_follows_the_term(opatlas, mine):
    before = mine.read_bytes()
    status, output, _ = opatlas("sync", "--check")
    assert (status, "missing" in output, mine.read_bytes()) == (1, True, before)

    assert opatlas("sync")[:2] == (0, f"{mine}\n")
    assert mine.read_bytes().startswith(before)
    entry = read_entry(mine).entry
    written = yaml.safe_load(mine.read_bytes())["emitted"]
    assert {b: code.strip() for b, code in written.items()} == {
        b: code.strip() for b, code in emitted_block(entry).items()
    }
    assert opatlas("sync", "--check")[:2] == opatlas("sync")[:2] == (0, "")

    edit(mine, "    mul(var, var)).", "    add(var, var)).")
    status, output, _ = opatlas("sync", "--check")
    assert status == 1
    assert output.startswith(f"{mine}:{len(before.splitlines()) + 1}:1: ")


def test_sync_of_one_op_touches_no_other_and_minds_no_broken_one(opatlas, mine):
    opatlas("new", "other")
    mine.with_stem("broken").write_text("[")
    assert opatlas("sync")[0] == 1
    assert opatlas("sync", "mine")[:2] == (0, f"{mine}\n")
    assert read_entry(mine.with_stem("other")).entry.emitted_line is None


def test_sync_does_not_write_to_the_shipped_catalog(opatlas):
    status, _, error = opatlas("sync", "no_such_op")
    assert (status, "came with opatlas" in error) == (2, True)
