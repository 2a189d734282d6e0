"""What a build keeps of an entry is what it would compute, whatever has changed since."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from kernel_builds import ROOT, shipped
from opatlas import listings
from opatlas.emit.registry import BACKENDS
from opatlas.emit.spec import Caveat
from opatlas.formats.dtypes import F32, I8
from opatlas.measure.plan import plan
from opatlas.measure.verify.extent import extent_of
from opatlas.records.cache import Cache
from opatlas.records.entry_cache import caching_by_entry

ELU = shipped().find("elu")
CHOSEN = [BACKENDS["llvm_ir"], BACKENDS["mlir"]]
LISTED = """\
from opatlas.catalog.load import load_catalog, locate_catalog
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import F32
from opatlas.listings import listing
from opatlas.records.cache import Cache
from opatlas.records.entry_cache import caching_by_entry

with caching_by_entry(Cache.default()):
    entry = load_catalog(locate_catalog(), only=["relu"]).find("relu")
    print(listing(entry, BACKENDS["mlir"], F32).source)
"""


def derived(entry):
    entry = replace(entry)  # a process remembers entries by their identity
    cells = plan(shipped(), [entry], CHOSEN, [F32, I8])
    texts = [
        make(entry, backend, F32, caveats)
        for make in (listings.listing, listings.precise_listing)
        for backend in CHOSEN
        for caveats in (frozenset(), frozenset([Caveat.NO_DERIVATIVE]))
    ]
    return texts, [(c.key, c.unsupported or (c.fingerprint, extent_of(c))) for c in cells]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    cache = Cache(tmp_path_factory.mktemp("cache"))
    with caching_by_entry(cache):
        return cache, derived(ELU)


def test_a_later_build_emits_nothing_and_draws_no_sample(filled, monkeypatch):
    cache, first = filled
    assert first == derived(ELU)
    monkeypatch.delattr(listings, "listing_of")
    monkeypatch.delattr("opatlas.samples.elements._inputs")
    with caching_by_entry(cache):
        assert derived(replace(ELU, path=ROOT / "elsewhere/elu.yaml")) == first


@pytest.mark.parametrize(
    "edited",
    [ELU.with_params({"alpha": 0.5}), replace(ELU, op_expr=shipped().find("silu").op_expr)],
    ids=["parameter", "term"],
)
def test_an_edited_entry_gets_nothing_that_was_kept(filled, edited):
    cache, first = filled
    with caching_by_entry(cache):
        found = derived(edited)
    assert found == derived(edited) != first


def test_an_edited_template_is_emitted_again(tmp_path):
    copy = shutil.copytree(ROOT / "generator", tmp_path / "generator")
    settings = os.environ | {"PYTHONPATH": str(copy), "OPATLAS_CACHE": str(tmp_path / "cache")}

    def listed():
        command = [sys.executable, "-c", LISTED]
        return subprocess.check_output(command, cwd=ROOT, env=settings, text=True)

    assert "// edited" not in listed()
    assert any((tmp_path / "cache/entries").iterdir())
    with (copy / "opatlas/emit/mlir/listing.j2").open("a") as template:
        template.write("// edited\n")
    assert "// edited" in listed()


def test_no_shipped_entry_has_another_key_in_each_process():
    assert [e.id for e in shipped().entries if re.search(r" at 0x|frozenset\(", repr(e))] == []
