"""Mixtures of arguments that no shipped op has, on every backend with listings."""

from pathlib import Path

import pytest

from kernel_builds import LISTING_BACKENDS, kernels_of
from opatlas.catalog.load import load_catalog
from opatlas.formats.dtypes import BF16
from opatlas.grade.shapes import truth_for
from opatlas.records.tiers import Tier


@pytest.mark.parametrize("backend", LISTING_BACKENDS)
def test_they_agree_with_pytorch(backend):
    for entry in load_catalog(Path(__file__).parent / "unusual").entries:
        kernel_for = kernels_of(entry, backend, [BF16])
        for kernel in filter(entry.offers, entry.kernels):
            truth = truth_for(entry, BF16, kernel)
            batch = min(truth.sample, key=lambda batch: abs(batch.sizes[:2][-1] - 130))
            grade = truth.grade(batch, kernel_for(BF16, kernel).observe(batch))
            assert grade.tier is not Tier.MISMATCH, (entry.id, kernel, grade.example)
