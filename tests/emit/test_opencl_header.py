import pytest

from kernel_builds import entry_of, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import BF16, F32, F64
from opatlas.listings import dispatch_listing, listing

OPENCL = BACKENDS["opencl_c"]
NOTE = "division and sqrt be a few ULP off"


@pytest.mark.parametrize(
    ("term", "dtype", "is_said"),
    [
        ("div(const(3), var)", F32, True),
        ("call(sqrt, var)", BF16, True),
        ("call(log, var)", F32, True),  # by its gradient
        ("mul(var, var)", F32, False),
        ("div(const(3), var)", F64, False),
    ],
)
def test_a_listing_says_where_its_division_or_root_may_be_off(term, dtype, is_said):
    assert (NOTE in listing(entry_of(term), OPENCL, dtype).source) is is_said


def test_so_do_kernels_over_rows_and_the_dispatch_kernel_in_a_comment():
    rows = listing(shipped().find("rms_norm"), OPENCL, F32)
    for each in (rows, dispatch_listing(shipped(), OPENCL)):
        assert NOTE in each.source
        assert "ULP" not in OPENCL.significant(each.source)
