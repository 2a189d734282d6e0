"""Results are cached and saved by the toolchain's name, so it must tell compilers apart."""

import shutil
import subprocess

import pytest

from opatlas.runtime.c import CRunner
from opatlas.runtime.machine import c_library
from scratch import Project, shell_script

COMPILERS = [name for name in ("cc", "clang") if shutil.which(name)]


@pytest.fixture
def name_of(monkeypatch):
    def name(compiler):
        monkeypatch.setenv("CC", str(compiler))
        return CRunner(()).toolchain.name

    return name


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_plain_compiler_is_named_by_its_version_and_arguments(name_of, compiler):
    version = subprocess.check_output([compiler, "--version"], text=True).splitlines()[0]
    assert name_of(compiler) == name_of(shutil.which(compiler)) == f"{version}, {c_library()}"
    assert name_of(f"{compiler} -O1 -DA=b") == f"{version} -O1 -DA=b, {c_library()}"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_wrapper_is_named_by_what_it_does_and_not_by_where_it_is(
    name_of, compiler, tmp_path, monkeypatch
):
    wrapper = shell_script(tmp_path / "wrapper", f'exec {compiler} "$@" $MORE')
    names = [name_of(compiler), name_of(wrapper)]
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert name_of(shutil.copy(wrapper, "./moved")) == names[-1]
    monkeypatch.setenv("MORE", "-ffp-contract=fast")
    names.append(name_of(wrapper))
    names.append(name_of(shell_script(wrapper, f'sed s/a/b/ | {compiler} "$@" $MORE')))
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("form", ["{}", "sh {}", "env {}"])
def test_an_edit_to_a_wrapper_changes_its_name(name_of, tmp_path, form):
    names = {
        name_of(form.format(shell_script(tmp_path / "wrapper", f'exec cc "$@" {flag}')))
        for flag in ("-ffast-math", "-Wl,-z,now")
    }
    assert len(names) == 2
    assert not [name for name in names if tmp_path.name in name]


def test_a_response_file_counts_by_its_text(name_of, tmp_path):
    (tmp_path / "flags").write_text("-O1")
    before = name_of(f"cc @{tmp_path}/flags")
    (tmp_path / "flags").write_text("-ffast-math")
    assert name_of(f"cc @{tmp_path}/flags") != before
    assert " @flags (custom " in before


def test_folders_in_arguments_count_but_are_not_shown(name_of):
    first, second = (name_of(f"cc -I/{home}/inc -DP=/{home}/x") for home in ("one", "two"))
    assert first != second
    assert " -Iinc -DP=x (custom " in first


def test_a_fast_math_wrapper_does_not_get_the_plain_compilers_result(tmp_path):
    project, command = Project(tmp_path, "sigmoid"), "verify --backend c --dtype f32"
    # The macro takes out the listing's refusal of fast math.
    wrapper = shell_script(tmp_path / "wrapper", 'exec cc "$@" -ffast-math -DOPATLAS_IEEE_MATH')
    assert project.run(command, CC="cc").returncode == 0
    done = project.run(command, CC=str(wrapper))
    assert done.returncode == 1
    assert "mismatch" in done.stdout
