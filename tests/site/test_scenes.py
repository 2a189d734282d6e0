"""The numbers in the pictures of ops that have no curve, against PyTorch's."""

import pytest
import torch
import torch.nn.functional as F
from torch.optim.adamw import adamw

from kernel_builds import shipped
from opatlas.site.plots.graph import function_of
from opatlas.site.plots.scenes import scene_of
from opatlas.site.plots.trace import trace


def scene(op):
    return scene_of(shipped().find(op))


def tensor(values):
    return torch.tensor(values, dtype=torch.float64)


def test_a_row_is_shown_before_and_after_with_every_input_and_output():
    x, residual, summed, output = (tensor(strip.values) for strip in scene("add_rms_norm").strips)
    torch.testing.assert_close(summed, x + residual)
    torch.testing.assert_close(output, F.rms_norm(summed, summed.shape, eps=1e-6))


def test_one_result_for_a_row_is_a_level():
    (strip,) = scene("logsumexp").strips
    assert strip.level[1] == pytest.approx(tensor(strip.values).logsumexp(0).item())


def test_a_loss_is_shown_for_each_target():
    x, losses = (tensor(strip.values) for strip in scene("cross_entropy").strips)
    each = F.cross_entropy(x.expand(len(x), -1), torch.arange(len(x)), reduction="none")
    torch.testing.assert_close(losses, each)


def test_a_mask_is_shown_over_a_group():
    table = scene("causal_softmax")
    shown = tensor(table.rows)
    seen = torch.ones_like(shown).tril(shown.shape[1] - len(shown)).bool()
    scores = shipped().find("causal_softmax").params["scale"] * tensor(table.before.values)
    torch.testing.assert_close(shown, torch.where(seen, scores, -torch.inf).softmax(1))


@pytest.mark.parametrize(("op", "second"), [("rope_half", (1, 5)), ("rope_interleaved", (2, 3))])
def test_pairs_are_those_that_the_term_turns(op, second):
    pairs = scene(op).pairs
    assert pairs[1].columns == second
    turns = torch.tensor([complex(*pair.after) / complex(*pair.before) for pair in pairs])
    assert turns.abs().tolist() == pytest.approx([1] * 4, rel=1e-3)
    assert turns.angle().rad2deg().tolist() == pytest.approx([90, 60, 30, 15], rel=1e-3)


def test_an_optimisers_steps_are_pytorchs():
    gradients, *_, shown = (strip.values for strip in scene("adamw").strips)
    p = torch.zeros(1, dtype=torch.float64, requires_grad=True)
    state = torch.zeros_like(p), torch.zeros_like(p)
    settings = {"beta1": 0.9, "beta2": 0.999, "lr": 0.1, "weight_decay": 0.01, "eps": 1e-8}
    steps = [torch.tensor(0.0)]
    for g, expected in zip(gradients, shown, strict=True):
        arrays = [p.data], [tensor([g])], [state[0]], [state[1]], [], steps
        adamw(*arrays, foreach=False, amsgrad=False, maximize=False, **settings)
        assert p.item() == pytest.approx(expected, rel=1e-3)


def test_a_round_trip_is_within_half_a_step_of_the_blocks_scale():
    before, after, difference = (tensor(strip.values) for strip in scene("q8_0").strips)
    torch.testing.assert_close(difference, after - before)
    assert len(before) == 32 and 0 < difference.abs().max() < 0.6 * before.abs().max() / 127


def test_a_casts_stairs_are_the_values_of_its_type():
    graph = function_of(shipped().find("to_bf16"))
    heights = tensor(trace(graph.panels[0].terms[0], *graph.plot.range).even).unique()
    assert len(heights) > 5 and heights.equal(heights.bfloat16().double())
