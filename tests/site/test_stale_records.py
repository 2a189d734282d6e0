"""A stale record is told of on its page, and counts as no measurement."""

import json

import pytest

from kernel_builds import shipped
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import F32
from opatlas.measure.plan import plan
from opatlas.records.cell import ranked, resolve, status_document
from opatlas.records.evidence import Evidence
from opatlas.records.measurement import Status
from opatlas.records.saved import load_saved
from opatlas.records.tiers import Tier
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from opatlas.site.views.marks import summarise
from page_text import words

OP = "hardswish"


@pytest.fixture(scope="module")
def planned():
    return list(plan(shipped(), shipped().select([OP]), [BACKENDS["cuda_c"]], [F32]))


@pytest.fixture(scope="module")
def saved(planned):
    """The GPU's run of each cell."""
    runs = load_saved(shipped().root, [OP]).measurements
    records = {run.key: run for run in runs if run.provenance.device_kind == "gpu"}
    return [records[cell.key] for cell in planned]


def cells_of(planned, saved):
    return tuple(
        resolve(
            "today", [cell.record(Status.COMPILED).model_copy(update={"fingerprint": "today"}), run]
        )
        for cell, run in zip(planned, saved, strict=True)
    )


def page(cells, cache):
    site = build_site(shipped(), shipped().select([OP]), Evidence(cells=cells), SiteLayout(), cache)
    return next(page.body for page in site.pages if page.folder == f"ops/{OP}/cuda_c")


def test_the_page_says_that_an_earlier_text_ran_and_how_it_did(planned, saved, cache):
    failed = [
        saved[0],
        saved[1].model_copy(update={"tier": Tier.MISMATCH}),
        saved[2].model_copy(update={"status": Status.ERROR, "tier": None}),
        *saved[3:],
    ]
    markup = page(cells_of(planned, failed), cache)
    ran = "stale – An earlier text of this kernel, or of its test, ran here and"
    assert f"{ran} was {saved[0].tier} (inputs: {saved[0].inputs:,} sampled)." in words(markup)
    assert f"{ran} was a mismatch (" in words(markup)
    assert f"{ran} ended in an error." in words(markup)
    assert saved[0].provenance.device in markup
    assert not any(f"oa-{tier}" in markup for tier in Tier)


def test_it_is_no_measurement(planned, saved):
    cells = cells_of(planned, saved)
    assert summarise(cells).measured == 0
    document = status_document(cells)
    for row in document["cells"]:
        for fields in (row, *row["measurements"]):
            assert (fields["status"], fields["tier"], fields["inputs"]) == ("stale", None, None)
    assert not any(tier in json.dumps(document) for tier in Tier)


def test_an_earlier_text_that_only_compiled_is_not_said_to_have_run(planned, saved):
    compiled = saved[0].model_copy(update={"status": Status.COMPILED, "tier": None})
    today = planned[0].record(Status.UNMEASURED).model_copy(update={"fingerprint": "today"})
    assert ranked("today", [compiled, today]) == (today, ())
