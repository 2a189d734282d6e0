"""A kernel may follow any version's convention for the gradient at ties, but only one."""

import pytest

FIRST = ["a >= b ? dy : 0", "a >= b ? 0 : dy"]
HALVES = ["a == b ? dy / 2 : a > b ? dy : 0", "a == b ? dy / 2 : a > b ? 0 : dy"]

pytestmark = pytest.mark.usefixtures("short_trials")


@pytest.mark.parametrize(
    ("gradients", "said", "faulty"),
    [
        (FIRST, "follows the convention of PyTorch before 2.14", False),
        (HALVES, "follows the convention of PyTorch 2.14 and later", False),
        ([FIRST[0], HALVES[1]], "is nearest", True),
    ],
)
def test_the_convention_is_named(expression, gradients, said, faulty):
    report = expression("fmax", gradients)
    (note,) = (note for note in report["notes"] if note["kind"] == "convention")
    assert said in note["message"]
    assert [finding["kind"] for finding in report["findings"]] == ["mismatch"] * faulty
