"""The rules that import-linter cannot see: what a command loads, and what the source names."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from opatlas.catalog.locate import entry_files
from opatlas.expr.primitives import PRIMITIVES

REPOSITORY = Path(__file__).parents[1]
SOURCES = sorted(
    path
    for folder in ("generator", "site_plugins")
    for path in (REPOSITORY / folder).rglob("*")
    if path.suffix in (".py", ".j2", ".html", ".js", ".css")
)

DRAWING = {"markdown", "material", "matplotlib", "mkdocs"}
SITE = DRAWING | {"latex2mathml", "opatlas.site"}
HEAVY = DRAWING | {"cuda", "cupy", "flint", "llvmlite", "ml_dtypes", "numpy", "pyopencl", "torch"}


def imported_by(tmp_path, *arguments):
    """The modules that a command and its worker processes load."""
    settings = {"PYTHONPROFILEIMPORTTIME": "1", "OPATLAS_CACHE": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-m", "opatlas", *arguments],
        cwd=REPOSITORY,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, re.sub(r"import time:.*\n", "", done.stderr)
    modules = set(re.findall(r"^import time:.*\| +(\S+)$", done.stderr, re.MULTILINE))
    assert "opatlas.cli.main" in modules
    return modules


@pytest.mark.parametrize("command", ["--help", "verify --help", "check"])
def test_quick_commands_load_no_heavy_library(tmp_path, command):
    assert imported_by(tmp_path, *command.split()) & HEAVY == set()


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("command", ["verify", "bench"])
def test_measuring_needs_nothing_of_the_site(tmp_path, command):
    modules = imported_by(tmp_path, command, "relu", "--backend", "c", "--dtype", "f32")
    assert "opatlas.runtime.host" in modules
    assert modules & SITE == set()


def test_every_imported_library_is_declared():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [lines for name, lines in project["optional-dependencies"].items() if name != "dev"]
    declared = {
        _normal(re.match(r"[\w.-]+", line)[0])
        for lines in (project["dependencies"], *extras)
        for line in lines
    }
    providers = packages_distributions() | {"cupy": ["cupy-cuda13x"], "cuda": ["cuda-bindings"]}
    undeclared = {
        f"{path.relative_to(REPOSITORY)}: {module}"
        for path in SOURCES
        if path.suffix == ".py"
        for module in _imports(path) - sys.stdlib_module_names - {"opatlas", "opatlas_mkdocs"}
        if not declared & set(map(_normal, providers.get(module, [module])))
    }
    assert undeclared == set()


def _normal(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def _imports(path):
    names = []
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


ALSO_WORDS = {"frac", "identity", "maximum", "reciprocal", "sign", "square", "threshold", "where"}
# These list functions that an author may type, in `reference` and by mistake in a term. Some are
# ops as well, but none of these files looks at the catalog.
VOCABULARIES = ("catalog/pointwise.py", "catalog/rowwise.py", "expr/advice.py")
VOCABULARIES += ("truth/reference_term.py",)  # the operators that PyTorch runs for a reference
VOCABULARIES += ("site/views/contents.py",)  # words in the names of categories


def test_no_code_names_an_op():
    ids = {path.stem for path in entry_files(REPOSITORY / "catalog/ops")}
    names = "|".join(sorted(ids - set(PRIMITIVES) - ALSO_WORDS))
    assert "relu" in names
    # An example in a message or a comment is fine. A name that stands alone is there to be compared
    # or looked up.
    alone = re.compile(rf"""(["'])(bpd_)?({names})\1""", re.IGNORECASE)
    found = [
        f"{path.relative_to(REPOSITORY)}:{number}: {line.strip()}"
        for path in SOURCES
        if not path.as_posix().endswith(VOCABULARIES)
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        if alone.search(line) and not line.lstrip().startswith(("#", "//"))
    ]
    assert found == []


MAY_ASK_THE_SHAPE = (
    # What decides it, before an entry is validated and after, and makes arguments of it.
    *("catalog/shapes.py", "catalog/model.py", "expr/signature.py"),
    # The samples, and the one choice of a `Truth`.
    *("samples/usual.py", "grade/shapes.py"),
    # A field of an audit's JSON.
    "records/report.py",
    # What chooses a template, or is one: of a listing or of a new entry.
    *("emit/spec.py", "catalog/scaffold.py"),
)


def test_few_files_ask_whether_an_op_is_over_rows():
    """Any other asks the op's `Truth`, its `Batch` or what its `Signature` says of an argument."""
    asking = re.compile(
        r"by_row|isinstance\(\w+, Rows\)|shape [=!]= .(row|element)|\[shape\]|\.step (is|[=!]=) "
    )
    found = {
        path.as_posix().rpartition("generator/opatlas/")[2]
        for path in SOURCES
        if path.suffix == ".py" and asking.search(path.read_text("utf-8"))
    }
    assert found == set(MAY_ASK_THE_SHAPE)
