"""opatlas as other people get it: built, installed outside the checkout, and used from there."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from kernel_builds import ROOT

SAVED = Path("results/some-gpu/relu.cuda_c.json")

THEIR_CONFIGURATION = """\
site_name: Chip notes
theme: {name: material, font: false}
plugins:
  - opatlas: {catalog: kernels, backends: [c]}
nav:
  - Welcome: index.md
  - Our guide: guide.md
"""
THEIR_ENTRY = """\
name: Cube
title: Third power
category: Powers
formula: f(x) = x^3
op_expr: mul(mul(var, var), var)
reference: x * x * x
etymology: From the volume of a cube.
"""


def run(*command, cwd):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OPATLAS_", "GIT_"))}
    environment.pop("PYTHONPATH", None)
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files(folder):
    found = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in found if path.is_file()}


def install(requirement, folder):
    """A new environment that borrows this one's libraries, but not its editable opatlas."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    # Python reads no further .pth files in a folder that one names.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    pip = [folder / "bin/python", "-m", "pip", "install", "--ignore-installed", *offline]
    run(*pip, requirement, cwd=folder)
    return packages


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, since building writes into the tree."""
    copy = tmp_path_factory.mktemp("source")
    for folder in ("catalog/ops", "catalog/models", "generator", "site_plugins"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("*.pyc"))
    for saved in ROOT.glob("catalog/results/*/gelu.*"):  # one op has every kind of result
        (copy / saved.parent.relative_to(ROOT)).mkdir(parents=True, exist_ok=True)
        shutil.copy(saved, copy / saved.relative_to(ROOT))
    for name in ("LICENSE", "MANIFEST.in", "README.md", "pyproject.toml", "setup.py"):
        shutil.copy(ROOT / name, copy)
    (copy / "catalog" / SAVED).parent.mkdir(parents=True)
    (copy / "catalog" / SAVED).write_text('{"format": 1, "measurements": []}\n')
    return copy


@pytest.fixture(scope="module")
def packages(source, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    # This builds the wheel from the sdist, so what the wheel holds, the sdist held too.
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, cwd=source)
    (wheel,) = dist.glob("*.whl")
    return install(wheel, tmp_path_factory.mktemp("installed"))


@pytest.fixture
def scripts(packages):
    return packages.parents[2] / "bin"


def test_the_wheel_holds_the_code_templates_assets_and_catalog(source, packages):
    catalog = {
        "shipped" / path: content
        for path, content in files(source / "catalog").items()
        if path.parts[0] in ("ops", "models", "results")
    }
    assert "shipped" / SAVED in catalog
    assert files(packages / "opatlas") == files(source / "generator/opatlas") | catalog
    assert files(packages / "opatlas_mkdocs") == files(source / "site_plugins/opatlas_mkdocs")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url_installs_the_same(source, packages, tmp_path):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", *author, "commit", "--no-gpg-sign", "--message", "All", cwd=source)
    from_git = install(f"git+{source.as_uri()}", tmp_path)
    assert files(from_git / "opatlas") == files(packages / "opatlas")


def test_commands_work_on_the_shipped_catalog(packages, scripts, tmp_path):
    where = "from opatlas.catalog.locate import locate_catalog; print(locate_catalog())"
    found = run(scripts / "python", "-c", where, cwd=tmp_path)
    assert Path(found.strip()) == (packages / "opatlas/shipped").resolve()
    run(scripts / "opatlas", "check", cwd=tmp_path)
    emit = ["emit", "gelu", "--backend", "cuda_c", "--dtype", "bf16"]
    listing = run(scripts / "opatlas", *emit, cwd=tmp_path)
    assert listing == run(sys.executable, "-m", "opatlas", *emit, cwd=ROOT)


def test_the_plugin_builds_somebody_elses_site(scripts, tmp_path):
    for path, text in {
        "mkdocs.yml": THEIR_CONFIGURATION,
        "docs/index.md": "# Our chip\n\nIt has [a cube](ops/cube/index.md).\n",
        "docs/guide.md": "# How we solder\n",
        "kernels/ops/cube.yaml": THEIR_ENTRY,
    }.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    run(scripts / "python", "-m", "mkdocs", "build", "--strict", cwd=tmp_path)
    site = tmp_path / "site"
    assert [path.name for path in (site / "ops").iterdir() if path.is_dir()] == ["cube"]
    assert "cube_forward_f32" in (site / "ops/cube/c/index.html").read_text("utf-8")
    assert "Our guide" in (site / "ops/cube/index.html").read_text("utf-8")
    assert "How we solder" in (site / "guide/index.html").read_text("utf-8")
    assert (site / "assets/opatlas/site.css").is_file()
