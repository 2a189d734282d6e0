"""Gradients at ties, where versions of PyTorch differ. Any version can run these."""

from dataclasses import replace

import numpy as np
import pytest

from kernel_builds import shipped
from opatlas.catalog.reading import read_entry
from opatlas.emit.registry import BACKENDS
from opatlas.expr.evaluate import evaluate
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.formats.numerics import decode, encode
from opatlas.grade.agreement import grade
from opatlas.listings import listing
from opatlas.measure.plan import plan
from opatlas.records.cache import Cache
from opatlas.records.evidence import Evidence
from opatlas.records.measurement import Flavour
from opatlas.records.tiers import Tier
from opatlas.samples.elements import Inputs, inputs_for
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from opatlas.truth import pytorch
from opatlas.truth.yardstick import Yardstick
from page_text import words
from scratch import Project

# Inputs, and the gradients that PyTorch 2.13.0 and 2.14.1 gave there.
TIES = [
    ("fmax", (1, 1), (1, 0), (0.5, 0.5)),
    ("fmin", (-7, -7), (1, 0), (0.5, 0.5)),
    ("clamp_tensor", (1, 1, 7), (1, 0, 0), (0.5, 0.5, 0)),
    ("clamp_tensor", (7, 1, 7), (1, 0, 0), (0.5, 0, 0.5)),
    ("clamp_tensor", (1, 7, 7), (0, 0, 0), (0, 1, 0)),
    ("clamp_tensor", (7, 7, 7), (1, 0, 0), (1, 0, 0)),
    ("swiglu_clamped", (7, 1), (2.0001457, 6.9999533), (0, 6.9999533)),
    ("swiglu_clamped", (1, -7), (-6.4066772, 0.8457958), (-6.4066772, 0)),
]
STATED = [entry for entry in shipped().entries if entry.conventions]


def tier(entry, graded_as=None):
    """Of the entry's gradient terms, computed by NumPy."""
    inputs = inputs_for(entry, F32, Kernel.BACKWARD)
    values = [evaluate(term, inputs.leaves, F32) for term in entry.results(inputs.signature)]
    return grade(encode(np.concatenate(values), F32), Yardstick(graded_as or entry, inputs)).tier


@pytest.fixture
def under_2_14(monkeypatch):
    """The entry with a reference that behaves, in any version, as its own does in 2.14."""
    monkeypatch.setattr(pytorch, "_version", lambda: "2.14.1+cpu")
    return lambda entry: replace(entry, reference=entry.conventions[1].reference)


@pytest.fixture
def edited(tmp_path):
    def read(*changes):
        project = Project(tmp_path, "fmax")
        for old, new in changes:
            project.edit("fmax", old, new)
        return read_entry(project.entry("fmax"))

    return read


@pytest.mark.parametrize(("op", "at", "old", "new"), TIES)
def test_each_convention_gives_what_its_version_gave(op, at, old, new):
    entry = shipped().find(op)
    arrays = tuple(encode([value], F32) for value in (*at, 1))
    inputs = Inputs(F32, arrays, entry.signature(Kernel.BACKWARD))
    for convention, due in zip(entry.conventions, (old, new), strict=True):
        answer = Yardstick(entry.as_convention(convention), inputs).contiguous
        assert decode(answer, F32) == pytest.approx(due, rel=1e-6)


@pytest.mark.parametrize("entry", STATED, ids=lambda entry: entry.id)
def test_each_gradient_passes_by_its_own_convention_alone(entry, under_2_14, monkeypatch):
    def check(own):
        other = own.as_convention(own.conventions[1])
        assert Tier.MISMATCH not in (tier(own), tier(other))
        assert tier(own, other) is tier(other, own) is Tier.MISMATCH

    check(under_2_14(entry))
    monkeypatch.undo()
    check(entry)


@pytest.mark.parametrize(
    "changes",
    [
        [("a: sel(is_nan(b), dy, sel(ge(", "a: sel(is_nan(b), dy, sel(gt(")],
        # A convention cannot vouch for the gradient of another function.
        [("sel(ge(a, b), dy,", "sel(ge(a, b), add(dy, dy),"), ("b), a, b)\n", "b), 2 * a, b)\n")],
    ],
)
def test_a_wrong_gradient_is_caught_under_the_other_version(edited, under_2_14, changes):
    assert tier(under_2_14(edited(*changes).entry)) is Tier.MISMATCH


def test_a_version_that_is_not_as_stated_is_not_overruled(under_2_14):
    entry = replace(shipped().find("fmax"), reference="torch.where(a > b, a, b)")
    assert tier(entry) is Tier.MISMATCH


def test_listings_and_fingerprints_follow_the_entry_and_not_the_installed_version(monkeypatch):
    def made(entry):
        cells = [cell for kind in Flavour for cell in plan(shipped(), [entry], [c], [F32], kind)]
        backward = {cell.fingerprint for cell in cells if cell.kernel is Kernel.BACKWARD}
        return backward, {cell.fingerprint for cell in cells} - backward, listing(entry, c, F32)

    entry, c = shipped().find("fmax"), BACKENDS["c"]
    before = made(entry)
    monkeypatch.setattr(pytorch, "_version", lambda: "2.99.0")
    assert made(replace(entry)) == before
    without = made(replace(entry, conventions=()))
    assert without[1:] == before[1:] and without[0].isdisjoint(before[0])


def test_the_page_shows_both(tmp_path):
    entries = shipped().select(["fmax"])
    site = build_site(shipped(), entries, Evidence(cells=()), SiteLayout(), Cache(tmp_path))
    text = words(next(page.body for page in site.pages if page.folder == "ops/fmax"))
    assert "The kernels follow PyTorch before 2.14" in text and "PyTorch 2.14 and later" in text
    assert all(convention.note in text for convention in entries[0].conventions)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("since: '2.14'", "since: '>=2.14'", "must be a version of PyTorch"),
        ("since: '2.14'\n    ", "", "say which version"),
        ("  - note: In", "  - since: '2.11'\n    note: In", "remove its 'since'"),
        ("  - note: In", "  - grad_expr: {a: dy}\n    note: In", "no convention is the op's own"),
        ("aliases:", "  - {since: '2.15', note: n, reference: a + b}\naliases:", "add one"),
        (
            "aliases:",
            "  - {since: 2.9, note: n, reference: a + b, grad_expr: {a: dy}}\naliases:",
            "list the oldest first",
        ),
        ("      a: sel(eq", "      a: none # sel(eq", "only the main grad_expr can say none"),
        ("reference: torch.fmax(a, b)\n", "", "it has none"),
        ("b.isnan() |", "b.isnann() |", "did you mean"),
    ],
)
def test_conventions_that_contradict_each_other_are_refused(edited, old, new, message):
    (problem,) = edited((old, new)).problems
    assert message in str(problem)
