"""/compare/ in headless Chromium, against PyTorch's values."""

import functools
import itertools
import json
import math
import re

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from kernel_builds import shipped
from opatlas.catalog.reference import compile_reference
from opatlas.expr.evaluate import evaluate
from opatlas.expr.primitives import PRIMITIVES, Kind
from opatlas.expr.term import VAR, apply
from opatlas.records.evidence import Evidence
from opatlas.site import bundles
from opatlas.site.build import op_names
from opatlas.site.layout import OVERLAY_SCRIPT, STYLESHEET, SiteLayout
from opatlas.site.pages.overlay import overlay_page, program
from opatlas.site.views.contents import Contents
from plugin.projects import ODD_NAME

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

VALUES, SLOPES, DIFFERENCES, SLOPE_DIFFERENCES = range(4)
SCRIPT = "text/javascript; charset=utf-8"


def body_for(entries):
    return overlay_page(Contents(shipped(), entries, Evidence(()), SiteLayout(), None)).body


@pytest.fixture(scope="module")
def whole(ours, browser):
    """Shows a query on the page of the whole catalog, which needs no build."""
    head = f'<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="../{STYLESHEET}">'
    html = f'{head}<body class="md-typeset">{body_for(shipped().entries)}'
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    names = op_names(Contents(shipped(), shipped().entries, Evidence(()), SiteLayout(), None))
    script = bundles.overlay_script(names)
    page.route(ours.url + OVERLAY_SCRIPT, lambda r: r.fulfill(body=script, content_type=SCRIPT))
    page.route(f"{ours.url}compare/", lambda r: r.fulfill(body=html, content_type="text/html"))
    page.goto(f"{ours.url}compare/")

    def show(query):
        go = "to => { history.pushState(null, '', to); dispatchEvent(new Event('popstate')) }"
        page.evaluate(go, f"?{query}")
        assert errors == []
        return page

    yield show
    page.close()


def panel(page, which):
    return page.locator(".oa-overlay-panel").nth(which)


def number(text):
    return float(text.replace("−", "-"))


def reading(page, which, op):
    return panel(page, which).locator(f"li[data-op={op}] .oa-overlay-reading").inner_text()


def chosen(page):
    return page.locator(".oa-overlay-chosen a")


def computed(page, programs, xs):
    """As text on the way, since JSON has no NaN and no -0."""
    script = """([programs, xs]) => JSON.stringify(programs.map(opatlasOverlay.curveOf).map(
        curve => xs.map(Number).map(curve.at).map(y => Object.is(y, -0) ? "-0" : `${y}`)))"""
    texts = page.evaluate(
        f"text => ({script})(JSON.parse(text))", json.dumps([programs, list(map(json.dumps, xs))])
    )
    return np.array(json.loads(texts), float)


def test_every_ops_value_and_derivative_are_pytorchs(whole):
    page = whole("")
    ops = {op["id"]: op for op in json.loads(page.get_attribute(".oa-overlay", "data-ops"))}
    xs = [*np.linspace(-8, 8, 65).tolist(), *np.linspace(-30.1, 29.3, 150).tolist(), 0.3, 1e-3]
    entries = [entry for entry in shipped().entries if entry.is_unary]
    assert len(entries) > 50
    for entry in entries:
        x = torch.tensor(xs, dtype=torch.float64, requires_grad=True)
        y = compile_reference(entry.reference, entry.params)(x)
        agree = functools.partial(
            np.testing.assert_allclose, rtol=1e-12, atol=1e-14, err_msg=entry.id
        )
        agree(computed(page, [ops[entry.id]["value"]], xs)[0], y.detach())
        if entry.differentiable:
            (slope,) = computed(page, [ops[entry.id]["slope"]], xs)
            if entry.id == "hardsigmoid":  # PyTorch's slope is the f32 nearest to 1/6, even in f64
                slope = slope.astype(np.float32)
            agree(slope, torch.autograd.grad(y.sum(), x)[0])


def test_the_script_has_every_primitive_with_its_special_values(whole):
    page = whole("")
    others = [0.0, -0.0, 1.0, -1.0, 0.1, -2.5, 3.0, math.inf, math.nan]
    xs = [*others, -math.inf, 0.5, -0.5, 1.5, 0.49999999999999994, 0.99, 1.01, 10.0, 26.0, 1e-300]
    for name, primitive in PRIMITIVES.items():
        if primitive.kind in (Kind.REDUCTION, Kind.SWAP, Kind.CHOICE):
            continue
        rests = itertools.product(others, repeat=primitive.arity - 1)
        terms = [apply(name, VAR, *rest) for rest in rests]
        if primitive.kind is Kind.CONDITION:
            terms = [apply("sel", term, 1.0, 2.0) for term in terms]
        got = computed(page, list(map(program, terms)), xs)
        expected = np.array([evaluate(term, {"var": xs}) for term in terms])
        np.testing.assert_allclose(got, expected, rtol=5e-15, err_msg=name)
        if name not in ("fmax", "fmin"):  # which may give either zero
            assert (np.signbit(got) == np.signbit(expected))[expected == 0].all(), name


def test_the_readout_and_the_largest_differences_are_pytorchs(whole):
    page = whole("ops=gelu,silu&from=-5&to=0.5&x=-1.25")

    def gaps(x):
        x = torch.as_tensor(x, dtype=torch.float64).requires_grad_()
        gap = F.silu(x) - F.gelu(x)
        return gap.detach(), torch.autograd.grad(gap.sum(), x)[0]

    grid = torch.linspace(-5, 0.5, 100_001, dtype=torch.float64)
    for which, at_x, dense in zip(
        (DIFFERENCES, SLOPE_DIFFERENCES), gaps(-1.25), gaps(grid.clone()), strict=True
    ):
        assert number(reading(page, which, "silu")) == pytest.approx(at_x.item(), rel=1e-5)
        said = panel(page, which).locator(".oa-overlay-largest").inner_text()
        size, place = map(number, re.fullmatch(r"Largest (\S+) at x = (\S+)", said).groups())
        assert size == pytest.approx(dense[dense.abs().argmax()].item(), rel=1e-3)
        assert place == pytest.approx(grid[dense.abs().argmax()].item(), abs=1e-3)


@pytest.mark.parametrize(
    ("op", "which", "edges"),
    [
        ("floor", VALUES, [-2.5, -2, -2, -1, -1, 0, 0, 1, 1, 2, 2, 2.6]),
        ("tan", VALUES, [-2.5, -1.571, -1.571, 1.571, 1.571, 2.6]),
        ("tan", SLOPES, [-2.5, -1.571, -1.571, 1.571, 1.571, 2.6]),
        ("reciprocal", SLOPES, [-2.5, 0, 0, 2.6]),
        ("asin", VALUES, [-1, 1]),
        ("log", SLOPES, [0, 2.6]),
        ("relu", VALUES, [-2.5, 2.6]),
        ("relu", SLOPES, [-2.5, 0, 0, 2.6]),
    ],
)
def test_a_curve_breaks_at_jumps_and_poles_and_outside_its_domain(whole, op, which, edges):
    page = whole(f"ops={op},identity&from=-2.5&to=2.6")
    ends = "paths => paths.map(path => path.getBBox()).flatMap(box => [box.x, box.x + box.width])"
    drawn, frame = (
        panel(page, which).locator(f"[data-op={name}] path[d*=L]").evaluate_all(ends)
        for name in (op, "identity")
    )
    assert np.interp(drawn, frame, [-2.5, 2.6]) == pytest.approx(edges, abs=2e-3)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("ops=sin,tan&from=0&to=3", "No largest: a pole or an overflow at x = 1.571"),
        ("ops=identity,hardshrink&from=0&to=3", "Largest −0.5 at x = 0.5"),
        ("ops=identity,floor&from=0.5&to=1.5", "Largest −1 beside x = 1"),
        ("ops=elu,celu", "Equal at every sampled input where both are finite."),
        ("ops=log,sqrt&from=-2&to=-1", "No sampled input gives both a finite value."),
    ],
)
def test_the_largest_difference_claims_no_more_than_was_found(whole, query, words):
    assert panel(whole(query), DIFFERENCES).locator(".oa-overlay-largest").inner_text() == words


def test_an_address_may_use_aliases_and_is_told_what_it_got_wrong(whole):
    page = whole("ops=Swish,<b>nope,swiglu,Leaky%20ReLU,silu,heaviside&from=2&to=1&x=abc")
    assert chosen(page).all_inner_texts() == [
        "SiLU",
        "Leaky ReLU",
        shipped().find("heaviside").name,
    ]
    notices = page.locator(".oa-overlay-notices p").all_inner_texts()
    wanted = ["no op “<b>nope”", "SwiGLU is not", "already chosen", "the lower first", "“abc”"]
    for words, notice in zip(wanted, notices, strict=True):
        assert words in notice
    for which in (SLOPES, SLOPE_DIFFERENCES):
        assert reading(page, which, "heaviside") == "no backward kernel"
    assert chosen(whole("ops=sin,cos,tan,exp,log,abs,neg")).count() == 6
    assert "left out" in page.locator(".oa-overlay-notices").inner_text()
    for query in ("ops=", "ops=exp,sinh&from=-1e100&to=1e100", "ops=sign&from=0&to=1e-90"):
        assert not re.search("NaN|Infinity", whole(query).inner_html(".oa-overlay-panels svg"))


def test_a_click_that_ends_an_edit_of_the_range_counts_and_no_op_flattens_the_rest(whole):
    page = whole("ops=torch.nn.LeakyReLU,gelu_new")
    assert page.input_value("[name=from]") == "-4"
    page.fill("[name=to]", "7")
    page.get_by_role("button", name="Remove Leaky ReLU").click(delay=50)
    expect(chosen(page)).to_have_text(["GELU (tanh)"])
    expect(page.locator("[name=to]")).to_have_value("7")


def test_the_first_choice_is_two_ops_of_a_kind_that_differ(whole):
    page = whole("")
    a, b = (shipped().find(link.get_attribute("data-op")) for link in chosen(page).all())
    assert a.category == b.category
    assert 0.01 < abs(number(panel(page, DIFFERENCES).locator("b").inner_text())) < 0.5


def test_a_site_without_an_op_of_one_input_says_so():
    assert "no op of one input" in body_for(shipped().select(["swiglu", "softmax"]))


def test_the_choice_survives_instant_navigation_back_and_a_reload(ours, visit):
    page = visit(ours, "ops/silu/")
    assert "overlay.js" not in page.content()
    page.evaluate("window.sameDocument = true")
    page.locator('article a[href$="compare/?ops=silu"]').first.click()
    expect(chosen(page)).to_have_text(["SiLU"])
    page.get_by_label("Add an op").and_(page.locator("input")).press_sequentially("ReLU\n")
    for name, value in (("from", "-2"), ("to", "6"), ("x", "1")):
        page.fill(f".oa-overlay [name={name}]", value)
        page.keyboard.press("Enter")
    page.get_by_role("button", name="ReLU: make base").press("Enter")
    page.get_by_role("slider").press("ArrowRight")
    address = f"{ours.url}compare/?ops=relu,silu&from=-2&to=6&x=1.04"

    def expect_the_choice():
        expect(page).to_have_url(address)
        expect(chosen(page)).to_have_text(["ReLU", "SiLU"])
        expected = F.silu(torch.tensor(1.04)).item()
        assert number(reading(page, VALUES, "silu")) == pytest.approx(expected, rel=1e-5)

    expect_the_choice()
    assert page.locator(".md-skip").evaluate("link => link.href") == f"{address}#top"
    chosen(page).first.click()
    expect(page.locator("h1")).to_have_text("ReLU")
    page.go_back()
    expect_the_choice()
    # Material answers a link to the open page by going there, without the query, and back.
    page.evaluate("addEventListener('popstate', () => { window.returned = true })")
    page.locator(".md-tabs").get_by_role("link", name="Compare").click()
    page.wait_for_function("window.returned")
    expect_the_choice()
    assert page.evaluate("window.sameDocument")
    page.reload()
    expect_the_choice()


def test_it_works_from_disk_on_a_phone_and_names_stay_text(theirs, visit):
    phone = {"width": 390, "height": 800}
    page = visit(theirs, "compare/index.html?ops=relu,strangeness,nope&x=2", viewport=phone)
    expect(chosen(page)).to_have_text(["ReLU", ODD_NAME])
    assert reading(page, DIFFERENCES, "odd") == "−4"
    assert page.evaluate("document.documentElement.scrollWidth") == phone["width"]
    panel(page, VALUES).locator("> svg").click(position={"x": 60, "y": 50})
    page.get_by_role("button", name="Remove ReLU").click()
    expect(page).to_have_url(re.compile(r"index\.html\?ops=odd&x=-3\.\d+$"))


def test_it_has_no_accessibility_violation_in_either_theme(ours, visit):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page = visit(ours, "compare/?ops=relu,silu,nope")
    for scheme in ("default", "slate"):
        page.evaluate("scheme => { document.body.dataset.mdColorScheme = scheme }", scheme)
        page.evaluate("document.getAnimations().forEach(transition => transition.finish())")
        assert axe.run(page, context=".oa-overlay").response["violations"] == []
