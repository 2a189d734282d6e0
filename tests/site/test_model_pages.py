"""What the pages say of the shipped models, in a build of a few of their ops."""

from dataclasses import replace

import pytest

from kernel_builds import shipped
from opatlas.catalog.families import load_families
from opatlas.measure.compare.saved import resolved
from opatlas.records.evidence import Evidence
from opatlas.records.saved import load_saved
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from page_text import words

OPS = ["gelu", "layer_norm"]
FAMILIES = load_families(shipped())


@pytest.fixture(scope="module")
def build(cache):
    entries = shipped().select(OPS)
    compared = resolved(entries, load_saved(shipped().root, OPS).frameworks)

    def site(families=FAMILIES, own_pages=()):
        evidence, layout = Evidence(cells=(), frameworks=compared), SiteLayout(frozenset(own_pages))
        built = build_site(shipped(), entries, evidence, layout, cache, families)
        return {page.folder: page.body for page in built.pages}

    return site


def test_a_build_has_the_models_of_its_ops_and_links_only_to_those(build):
    site = build()
    assert [f for f in site if f.startswith("models")] == ["models", "models/bert", "models/gpt2"]
    assert 'href="../../ops/gelu/"' in site["models/bert"]
    assert "ops/softmax" not in site["models/bert"]
    assert "This build leaves out add, softmax" in words(site["models/bert"])


def test_a_page_gives_the_spelling_to_write_and_does_not_lend_a_result_to_another_epsilon(build):
    site = build()
    bert = words(site["models/bert"])
    assert "jax.nn.gelu(x) is another function. Write jax.nn.gelu(x, approximate=False)" in bert
    assert "compared at eps = 1e-05, and BERT has eps = 1e-12" in bert
    assert "is compared at" not in words(site["models/gpt2"])


def test_an_ops_page_follows_its_models_past_the_cache(build):
    assert "BERT Activation. Activation of the head." in words(build()["ops/gelu"])
    renamed = [replace(family, name="Ernie") for family in FAMILIES]
    assert "Ernie Activation." in words(build(renamed)["ops/gelu"])


def test_the_pages_move_aside_for_a_projects_own(build):
    site = build(own_pages=["models/ours.md"])
    assert "models" not in site
    assert "opatlas-models/bert" in site
    assert 'href="../../opatlas-models/bert/"' in site["ops/gelu"]
