"""`export` and `sync` replace or delete a file only if it is as they last saw it."""

import pytest

from opatlas import export, files, listings
from opatlas.errors import UsageError
from opatlas.export import MANIFEST, write_export
from scratch import Project

OLD = {"mkdocs.yml": b"old", "docs/a/index.md": b"old a", "docs/b/index.md": b"old b"}
NEW = {"mkdocs.yml": b"new", "docs/a/index.md": b"new a", "docs/c/index.md": b"new c"}


def held(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.fixture
def out(tmp_path):
    write_export(tmp_path / "out", OLD)
    return tmp_path / "out"


def test_export_replaces_and_deletes_what_is_as_it_wrote_it(out):
    assert write_export(out, NEW) == []
    assert held(out) == NEW and not (out / "docs/b").exists()


@pytest.mark.parametrize("name", ["mkdocs.yml", "docs/a/index.md", "docs/c/index.md", "docs/c"])
def test_export_writes_nothing_if_the_users_work_is_in_the_way(out, name):
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_bytes(b"mine")
    with pytest.raises(UsageError, match=name):
        write_export(out, NEW)
    assert held(out) == OLD | {name: b"mine"}
    (out / name).unlink()
    write_export(out, NEW)
    assert held(out) == NEW


def test_export_does_not_write_through_a_link(out, tmp_path):
    page = out / "docs/a/index.md"
    page.symlink_to(page.rename(tmp_path / "mine.md"))
    with pytest.raises(UsageError):
        write_export(out, NEW)
    assert page.read_bytes() == b"old a"


def test_export_keeps_an_edited_page_that_it_no_longer_has(out):
    (page := out / "docs/b/index.md").write_bytes(b"mine")
    assert write_export(out, NEW) == [page]
    with pytest.raises(UsageError, match="no export wrote"):
        write_export(out, OLD)
    assert page.read_bytes() == b"mine"


def test_a_manifest_without_checksums_vouches_for_no_file(out):
    (out / MANIFEST).write_text("".join(f"{name}\n" for name in OLD))
    with pytest.raises(UsageError, match="has no checksum"):
        write_export(out, NEW)
    assert len(write_export(out, {"mkdocs.yml": b"old"})) == 2
    assert held(out) == OLD


def test_an_export_that_was_interrupted_can_be_run_again(out, monkeypatch):
    def interrupted(*arguments):
        place(*arguments)
        raise KeyboardInterrupt

    place = export._place
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(export, "_place", interrupted)
        write_export(out, NEW)
    write_export(out, third := {"mkdocs.yml": b"third"})
    assert held(out) == third


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, "abs", "neg")
    for op in ("abs", "neg"):
        project.entry(op).write_text(project.entry(op).read_text().partition("emitted:")[0])
    return project


@pytest.mark.parametrize("moment", ["while it emits", "as it renames"])
def test_sync_keeps_an_edit_that_is_saved_while_it_runs(project, monkeypatch, moment):
    path = project.entry("abs")
    edits = [mine := path.read_text() + "# mine\n"]
    owner, name = (listings, "emitted_block") if "emits" in moment else (files, "_exchange")
    real = getattr(owner, name)

    def after_an_edit(*arguments):
        if edits:
            (draft := path.with_suffix(".swp")).write_text(edits.pop())
            draft.replace(path)
        return real(*arguments)

    monkeypatch.setattr(owner, name, after_an_edit)
    done = project.run("sync")
    assert path.read_text() == mine
    assert done.returncode == 1 and "abs.yaml: left as it is, since it was edited" in done.stderr
    assert "emitted:" in project.entry("neg").read_text()


def test_sync_works_where_files_cannot_be_exchanged(project, monkeypatch):
    monkeypatch.setattr(files, "_RENAME_EXCHANGE", 1 << 20)
    assert project.run("sync").returncode == project.run("sync --check").returncode == 0
    assert len(list(project.entry("abs").parent.iterdir())) == 2


def test_sync_leaves_a_read_only_file(project):
    project.entry("abs").chmod(0o444)
    done = project.run("sync")
    assert "emitted:" not in project.entry("abs").read_text()
    assert done.returncode == 1 and "read-only" in done.stderr and "1 of 2 rewritten" in done.stderr
