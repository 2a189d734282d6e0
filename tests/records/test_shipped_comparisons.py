"""The shipped comparisons of frameworks are whole and fresh. `make frameworks` makes them again."""

import pytest

from kernel_builds import shipped
from opatlas.catalog.frameworks.registry import FRAMEWORKS, PYTORCH
from opatlas.measure.compare.saved import resolved
from opatlas.records.measurement import Status
from opatlas.records.saved import load_saved


@pytest.fixture(scope="module")
def saved():
    return load_saved(shipped().root, (entry.id for entry in shipped().entries)).frameworks


def test_every_saved_comparison_is_fresh_and_is_shown(saved):
    shown = {record.key: record for record in resolved(shipped().entries, saved)}
    assert [r.key for r in saved if r.key not in shown or shown[r.key].status is Status.STALE] == []
    assert [record.key for record in saved if record.status is Status.ERROR] == []
    assert {record.framework for record in saved if record.tier} == set(FRAMEWORKS)
    assert len(saved) > 2000


def test_a_default_that_is_another_function_comes_with_the_spelling_that_matches(saved):
    records = [r for r in saved if (r.dtype, r.kernel) == ("f32", "forward")]
    other = {r.key[:2] for r in records if "different_function" in r.examples}
    matching = {r.key[:2] for r in records if "different_function" not in r.examples}
    # LpNormalization has no epsilon to set.
    assert other - matching == {("l2_normalize", "onnxruntime")}
    assert not any(framework == PYTORCH.id for _, framework in other)
