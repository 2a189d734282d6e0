"""What the pages say of the shipped comparisons, with no framework run."""

import json
import math
import re
from dataclasses import replace

import pytest
import torch

from kernel_builds import shipped
from opatlas.catalog.frameworks.registry import ONNX_RUNTIME, TENSORFLOW
from opatlas.catalog.model import Frameworks
from opatlas.catalog.reference import reference_for
from opatlas.expr.signature import Kernel
from opatlas.measure.compare.saved import resolved
from opatlas.records.evidence import Evidence
from opatlas.records.saved import load_saved
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from opatlas.site.views.framework_words import Column, Phrase, findings
from page_text import rows, words

OPS = ["elu", "frac", "gelu", "hardsigmoid", "logit", "rms_norm", "sign", "softmax", "tanh"]


@pytest.fixture(scope="module")
def build(cache):
    saved = load_saved(shipped().root, OPS)

    def site(entries, records=saved.frameworks):
        evidence = Evidence(cells=(), frameworks=resolved(entries, records))
        built = build_site(shipped(), entries, evidence, SiteLayout(), cache)
        return {page.folder: page.body for page in built.pages} | built.files

    return site


@pytest.fixture(scope="module")
def site(build):
    return build(shipped().select(OPS))


def table(site):
    found = re.findall(r"<tr data-op.*?</tr>", site["frameworks"], re.S)
    cells = [list(map(words, re.findall(r"<t[hd].*?</t[hd]>", row, re.S))) for row in found]
    return {name: rest for name, *rest in cells}


def section(body, anchor):
    return words(re.search(f'id="{anchor}"[^>]*>(.*?)(?= id="|$)', body, re.S)[1])


def test_the_table_says_in_plain_words_how_each_default_differs(site):
    assert table(site)["GELU"] == [
        "the same",
        "another function flushes subnormals",
        "other sign of zero",
        "flushes subnormals",
        "not offered",
    ]
    assert table(site)["ELU"][1:3] == ["flushes subnormals", "loses accuracy"]
    assert table(site)[shipped().find("hardsigmoid").name][2] == "another function"
    assert table(site)[shipped().find("sign").name][4] == "differs at NaN"
    assert table(site)[shipped().find("tanh").name][2].startswith("loses accuracy at extremes")


def test_every_cell_leads_to_its_evidence(site):
    links = re.findall(r'<td data-framework.*?href="\.\./(.*?)/#(.*?)"', site["frameworks"])
    assert len(links) == len(OPS) * 5
    assert all(f'id="{anchor}"' in site[folder] for folder, anchor in links)
    shown = section(site["ops/sign/frameworks"], "numpy-f32-forward")
    assert "At x = NaN it gives NaN, and PyTorch 0.0." in shown
    assert "print(float(np.sign(x)[0])) # NumPy: NaN" in shown
    assert "512 ULP from the exact" in section(site["ops/logit/frameworks"], "pytorch-f16-forward")


def test_a_frameworks_page_has_the_worst_first_and_the_spelling_that_matches(site):
    body = site["frameworks/onnxruntime"]
    assert re.findall(r'<h2 id="(\w+)"', body)[:3] == ["other", "lost", "nan"]
    assert "Write HardSigmoid(x, alpha=0.16666667)" in section(body, "other")
    assert "Elu(x)" in section(body, "lost")
    assert re.search(r"Measured with ONNX Runtime \d\S+ on \w", words(body))
    assert re.search(r"ran eagerly on a CPU: \w.*Another CPU may give other values", words(body))
    assert "512 ULP off" in section(site["frameworks/pytorch"], "lost")


def test_a_loss_that_pytorch_has_in_the_same_type_says_so_and_comes_last(site):
    found = listed(site, "jax", "lost")
    assert "So does PyTorch in f16" in found[shipped().find("logit").name]
    shared = ["So does" in row for row in found.values()]
    assert "So does" not in found["ELU"] and shared == sorted(shared)


def listed(site, framework, anchor):
    found = re.search(f'id="{anchor}".*?</table>', site[f"frameworks/{framework}"], re.S)[0]
    return {row.split()[0]: row for row in map(words, re.findall(r"<tr>\n.*?</tr>", found, re.S))}


def test_pytorch_is_said_to_lose_only_at_an_input_where_its_record_shows_that(site):
    # In f16 both lose digits of these gradients, but their records have other inputs.
    for op in ("softmax", "tanh"):
        name = shipped().find(op).name
        assert name in listed(site, "pytorch", "lost")
        assert "So does" not in listed(site, "jax", "lost")[name]
    x = torch.full((256,), 0.49975586, dtype=torch.float16)
    row = listed(site, "jax", "lost")[shipped().find("logit").name]
    said = re.search(r"x = 0.49975586 .* which gives (\S+) at this input", row)[1]
    assert float(said) == pytest.approx(torch.logit(x)[0].item())


def test_a_refused_type_or_gradient_is_a_hazard(site):
    body = site["frameworks/onnxruntime"]
    assert re.search("In bf16 .*Softmax", section(body, "type_refused"))
    assert "Softmax" not in words(body).partition("Nothing to watch for")[2]
    assert "refuses the type" in section(site["ops/softmax/frameworks"], "onnxruntime-bf16-forward")
    floor = shipped().find("floor")
    records = resolved([floor], load_saved(shipped().root, ["floor"]).frameworks)
    column = Column(floor, TENSORFLOW, [r for r in records if r.framework == TENSORFLOW.id])
    assert column.phrases("f32", Kernel.BACKWARD) == [Phrase.GRADIENT_REFUSED]
    assert Phrase.GRADIENT_REFUSED.is_hazard


def test_a_differing_default_is_named_beside_ours_and_the_models_is_asked_for(site):
    said = (
        "Its default is epsilon = 1e-05, and this catalog's is eps = 1e-06. "
        "Pass the model's: RMSNormalization(x, weight, epsilon=eps)"
    )
    for folder in ("frameworks/onnxruntime", "ops/rms_norm"):
        assert said in words(site[folder])
        assert not re.search(r"rite \S+\(x, weight, epsilon=1e-06", words(site[folder]))


@pytest.mark.parametrize(
    ("op", "framework", "as_parameter"),
    [
        ("rms_norm", ONNX_RUNTIME, float),
        ("rms_norm", TENSORFLOW, float),
        ("layer_norm", TENSORFLOW, float),
        ("leaky_relu", TENSORFLOW, float),
        ("l2_normalize", TENSORFLOW, math.sqrt),  # its floor is under the square of the length
    ],
)
def test_the_default_that_is_named_gives_what_the_framework_gave(op, framework, as_parameter):
    entry = shipped().find(op)
    records = resolved([entry], load_saved(shipped().root, [op]).frameworks)
    column = Column(entry, framework, [r for r in records if r.framework == framework.id])
    record = column.default("f32", Kernel.FORWARD)
    remedy, difference = column.remedy(record, Phrase.OTHER), findings(record)[Phrase.OTHER]
    ((name, _),), (default,) = remedy.params.items(), remedy.defaults.values()
    assert name in remedy.text.rpartition("=")[2]
    function = reference_for(entry.reference, {name: as_parameter(default)}, True, entry.operands)
    example = difference.example
    arrays = [torch.tensor(list(map(float, row))) for row in difference.row or [[example.input]]]
    ours = function(arrays[0][None], *arrays[1:])[0, example.place.column if example.place else 0]
    assert ours.item() == pytest.approx(float(example.got), rel=1e-4, abs=0)


def test_frac_is_compared_with_modf(site):
    cells = rows(site["ops/frac"], "This op in each framework")["By"]
    assert (cells[1], cells[4]) == ("jnp.modf(x)[0]", "np.modf(x)[0]")
    assert table(site)[shipped().find("frac").name][4] == "differs at ±∞"


def test_the_page_of_rms_norm_says_how_llama_and_gemma_round(site):
    page = words(site["ops/rms_norm"])
    assert "Llama rounds before the weight" in page and "Gemma adds its 1 in f32" in page


def test_an_ops_page_has_its_row_and_opens_with_who_differs(site):
    assert rows(site["ops/gelu"], "This op in each framework")["By"][1] == "jax.nn.gelu(x)"
    opening = words(re.search(r'<dl class="oa-answers".*?</dl>', site["ops/gelu"], re.S)[0])
    assert "JAX: another function. Write jax.nn.gelu(x, approximate=False) " in opening


def test_status_json_has_the_same_results(site):
    found = json.loads(site["status.json"])["frameworks"]
    first = next(row for row in found if (row["op"], row["framework"]) == ("gelu", "jax"))
    assert first["spelling"] == "jax.nn.gelu(x)" and first["causes"][0] == "different_function"


def test_nothing_is_claimed_without_a_fresh_record(build):
    elu = shipped().find("elu")
    waiting = build([elu], ())
    assert table(waiting)["ELU"] == ["not yet measured"] * 4 + ["not offered"]
    assert "Nothing to watch for" not in waiting["frameworks/jax"]
    changed = build([elu.with_params({"alpha": 0.5})])
    assert table(changed)["ELU"][:4] == ["stale"] * 4
    assert "<pre>" not in changed["ops/elu/frameworks"] and "Ported" not in changed["ops/elu"]
    silent = build([replace(elu, frameworks=Frameworks())])
    assert table(silent)["ELU"] == ["the same"] + ["not listed"] * 4
