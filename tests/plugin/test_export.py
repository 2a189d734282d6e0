"""`opatlas export`, and the builders that must be able to take over from the plugin."""

import contextlib
import os
import shutil
from unittest import mock

import pytest
import yaml

from plugin.projects import (
    ODD_CODE,
    ODD_NAME,
    Document,
    beside,
    break_relu,
    broken_links,
    environment,
    make_catalog,
    run,
)
from scratch import run_opatlas

EXPORT = ("opatlas", "export", "--backend", "c")


def export(project, cache, folder):
    """In this process, which has its imports already."""
    with contextlib.chdir(project), mock.patch.dict(os.environ, environment(cache), clear=True):
        return run_opatlas(*EXPORT[1:], folder)


@pytest.fixture(scope="module")
def exported(ours, cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    run(ours.project, cache, *EXPORT, str(folder))
    return folder


@pytest.mark.parametrize("builder", ["mkdocs", "zensical"])
def test_the_export_builds_without_the_plugin(ours, exported, cache, tmp_path, visit, builder):
    pytest.importorskip(builder)
    project = shutil.copytree(exported, tmp_path / "project")
    plugins = yaml.safe_load((project / "mkdocs.yml").read_text("utf-8"))["plugins"]
    assert [list(plugin) for plugin in plugins] == [["search"]]
    run(project, cache, builder, "build", "--strict")
    site = project / "site"

    def pages(root):
        return {path.relative_to(root) for path in root.rglob("index.html")}

    assert pages(site) == pages(ours.site)
    assert broken_links(site) == []
    assert "relu_forward_bf16" in Document(site / "ops/relu/c/index.html").text
    odd = site / "ops/odd/index.html"
    assert ODD_CODE in Document(odd).text
    assert Document(odd).text.count(ODD_NAME) >= 5
    assert "<script>alert" not in odd.read_text("utf-8")
    assert "<img src=x" not in odd.read_text("utf-8")

    served = beside(ours, f"export-{builder}")
    site.rename(served.site)
    page = visit(served, "compare/?ops=relu,odd&x=2")
    readings = page.locator(".oa-overlay-panel li[data-op] .oa-overlay-reading")
    assert readings.all_inner_texts() == ["2", "−2", "1", "−1", "−4", "−2"]


def test_a_failed_cell_fails_the_export_which_replaces_only_its_own_files(
    exported, cache, tmp_path
):
    folder = shutil.copytree(exported, tmp_path / "out")
    (folder / "docs/mine.md").write_text("# Mine\n")
    make_catalog(tmp_path / "catalog", "relu")
    break_relu(tmp_path / "catalog")
    status, _, errors = export(tmp_path, cache, "out")
    assert status == 1
    assert "x = NaN" in errors
    assert "mismatch" in (folder / "docs/ops/relu/c/index.md").read_text("utf-8")
    assert not (folder / "docs/ops/silu/index.md").exists()
    assert (folder / "docs/mine.md").exists()


def test_a_folder_with_other_work_in_it_is_refused(ours, cache):
    before = (ours.project / "mkdocs.yml").read_bytes()
    status, _, errors = export(ours.project, cache, ".")
    assert status == 2
    assert "is not empty" in errors
    assert (ours.project / "mkdocs.yml").read_bytes() == before
