import base64
import io
import json
import math
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from html import unescape
from itertools import combinations
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from kernel_builds import ROOT
from opatlas.catalog.load import load_catalog
from opatlas.catalog.plot import Comparison, Guide, Label, Plot, Point, Region
from opatlas.expr.evaluate import evaluate
from opatlas.expr.parse import Expression, parse
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DTYPES
from opatlas.records.cache import Cache
from opatlas.records.exact_error import Accuracy, ErrorBin
from opatlas.records.measurement import Measurement, Provenance, Status
from opatlas.records.throughput import Regime, Throughput
from opatlas.records.tiers import Tier
from opatlas.site import plots
from opatlas.site.bundles import style_sheet
from opatlas.site.plots.canvas import BLUE, COLOURS, INK, ORANGE, RED
from opatlas.site.plots.trace import trace

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

CATALOG = load_catalog()
RELU = CATALOG.find("relu")
HOSTILE = "<script>{{ x }} $\\a$ & 整流 م"
SVG = "{http://www.w3.org/2000/svg}"


def expression(text):
    return Expression(text, parse(text).term)


def op(text, **plot):
    return replace(RELU, op_expr=expression(text), grad_expr=None, plot=Plot(**plot))


def several(text, inputs=("a", "b"), **plot):
    term = Expression(text, parse(text, inputs=inputs).term)
    return replace(CATALOG.find("add"), inputs=inputs, op_expr=term, plot=Plot(**plot))


def texts(figure):
    return [node.text for node in fromstring(figure.svg).iter(f"{SVG}text")]


def styled(figure, tag, declaration):
    names = re.findall(rf"\.(\w+)\{{[^}}]*{declaration}", figure.svg)
    return [n for n in fromstring(figure.svg).iter(SVG + tag) if n.get("class") in names]


def strokes(figure, colour):
    """The vertices of each unbroken line inside the axes."""
    paths = [p.get("d") for p in styled(figure, "path", f"stroke:{colour}") if p.get("clip-path")]
    lines = [part for path in paths for part in path.split("M")[1:]]
    return [np.array([pair.split() for pair in line.split("L")], float) for line in lines]


def provenance(device="A CPU"):
    return Provenance(device=device, device_kind="cpu", toolchain="cc", date="2026-01-01")


def measurement(backend, error, reference=lambda negative, low: 0.5, device="A CPU", **accuracy):
    profile = [
        ErrorBin(
            negative=n, low=low, high=low + 1, kernel=error(n, low), reference=reference(n, low)
        )
        for n in (False, True)
        for low in range(-149, 128)
    ]
    figures = {"error_ulp": 0, "worst": None, "reference_error_ulp": 0, "reference_worst": None}
    return Measurement(
        op="relu",
        backend=backend,
        dtype="f32",
        kernel=Kernel.FORWARD,
        fingerprint="",
        status=Status.MEASURED,
        tier=Tier.GOLD,
        provenance=provenance(device),
        accuracy=Accuracy(
            fingerprint="", inputs=1, exhaustive=False, profile=profile, **figures, **accuracy
        ),
    )


def row(**fields):
    usual = {"op": "relu", "backend": "c", "dtype": "f32", "regime": Regime.CACHE, "elements": 1}
    speeds = {"gb_per_s": 80, "gel_per_s": 10, "spread": 0, "vs_copy": 1, "vs_torch": 2}
    return Throughput(fingerprint="", provenance=provenance(), **(usual | speeds | fields))


def errors(*measurements):
    return plots.error_plot(RELU, Kernel.FORWARD, measurements)


def crowded():
    return op(
        "call(sin, var)",
        regions=(Region(HOSTILE, end=0), Region("Narrow", 0, 0.1), Region("W" * 200, 3.9)),
        points=tuple(Point(i / 5, f"Point number {i}") for i in range(10)),
        guides=(Guide("Level", y=0.5), Guide("Upright", x=4)),
        compare=(Comparison("A long name " * 9, expression("call(cos, var)")),),
    )


def chromium(folder, html, action):
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs chromium")
    (page := folder / "page.html").write_text(html, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={folder}/profile"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, action, page.as_uri()]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout


MEASURE = """<!doctype html><meta charset="utf-8"><body><script>
const found = {};
for (const [name, source] of Object.entries(%s)) {
  const host = document.body.appendChild(document.createElement("div"));
  const root = host.attachShadow({mode: "open"});
  root.innerHTML = source;
  found[name] = [...root.querySelectorAll("text")].map(text => {
    const {x, y} = root.querySelector("svg").getBoundingClientRect();
    const {left, top, right, bottom} = text.getBoundingClientRect();
    return [text.textContent, left - x, top - y, right - x, bottom - y];
  });
}
document.body.innerHTML = "<pre></pre>";
document.querySelector("pre").textContent = JSON.stringify(found);
</script>"""


@pytest.fixture(scope="module")
def figures():
    """A build draws the same plots, and the cache knows them by the code that drew them."""
    cache = Cache.default(ROOT)
    drawn = {entry.id: plots.curve_plot(entry, cache=cache) for entry in CATALOG.entries}
    slopes = {f"{e.id}'": plots.derivative_plot(e, cache=cache) for e in CATALOG.entries}
    drawn |= {name: figure for name, figure in slopes.items() if figure}
    names = tuple(letter * 30 for letter in "wmab")
    sum_of_four = "add(mul({}, {}), div({}, {}))".format(*names)
    words = tuple(Label((i / 4, 0), f"{HOSTILE} {i}") for i in range(12))
    awkward = {
        "long map": several(sum_of_four, names, range=(1e6, 1e6 + 1), labels=words),
        "long family": several(
            sum_of_four, names, curves=tuple(dict.fromkeys(names[1:], i / 7) for i in range(20))
        ),
    }
    for name, entry in awkward.items():
        drawn |= {name: plots.curve_plot(entry), f"{name}'": plots.derivative_plot(entry)}
    return drawn | {
        "crowded": plots.curve_plot(crowded()),
        "long ticks": plots.curve_plot(op("var", range=(1e6, 1e6 + 1))),
        "errors": errors(measurement("c", lambda negative, low: 1e300 * (low > 9), non_finite=7)),
        "throughput": plots.throughput_plot(
            row(dtype=d, regime=r, gb_per_s=3350) for d in DTYPES for r in Regime
        ),
    }


@pytest.fixture(scope="module")
def boxes(figures, tmp_path_factory):
    """By figure: each text, with its left, top, right and bottom as Chromium lays it out."""
    sources = json.dumps({name: figure.svg for name, figure in figures.items()})
    html = MEASURE % sources.replace("</", r"<\/")
    dom = chromium(tmp_path_factory.mktemp("plots"), html, "--dump-dom")
    return json.loads(unescape(re.search("<body><pre>(.*)</pre>", dom)[1]))


def test_no_text_overlaps_another_or_leaves_the_figure(figures, boxes):
    for name, figure in figures.items():
        assert figure.width <= 480 and boxes[name]
        for text, left, top, right, bottom in boxes[name]:
            inside = min(left, top, figure.width - right, figure.height - bottom) >= 0
            assert inside, (name, text)
        for a, b in combinations(boxes[name], 2):
            apart = a[3] <= b[1] or b[3] <= a[1] or a[4] <= b[2] + 1 or b[4] <= a[2] + 1
            assert apart, (name, a, b)


def test_no_label_lies_on_a_curve(figures, boxes):
    for name, figure in figures.items():
        clips = fromstring(figure.svg).findall(f".//{SVG}clipPath/{SVG}rect")
        if len(clips) != 1:  # Only a figure of one panel has labels in it.
            continue
        clip = clips[0]
        lines = [line for colour in COLOURS for line in strokes(figure, colour)]
        dense = [np.linspace(line[:-1], line[1:], 200).reshape(-1, 2) for line in lines]
        x, y = np.concatenate([np.empty((0, 2)), *dense]).T
        shown = (y >= float(clip.get("y"))) & (
            y <= float(clip.get("y")) + float(clip.get("height"))
        )
        for text, left, top, right, bottom in boxes[name]:
            assert not np.any(shown & (left < x) & (x < right) & (top < y) & (y < bottom)), (
                name,
                text,
            )


def test_every_shipped_label_finds_room_in_its_plot(figures):
    for entry in CATALOG.entries:
        plot, figure = entry.plot, figures[entry.id]
        shown = " ".join(texts(figure))
        assert not re.search(r"At \w+ =", shown), entry.id
        for item in (*plot.regions, *plot.points, *plot.guides, *plot.compare, *plot.labels):
            assert item.label in shown and item.label in figure.alt, entry.id
        assert len(figure.svg) < (40_000 if plot.kind or plot.row or plot.series else 12_000)


@pytest.mark.parametrize(
    ("name", "label", "at_top"),
    [
        ("log", "f(0) = −∞", False),
        ("logit", "f(0) = −∞", False),
        ("logit", "f(1) = ∞", True),
        ("atanh", "f(−1) = −∞", False),
        ("rsqrt", "f(+0) = ∞", True),
    ],
)
def test_a_poles_label_stands_where_the_curve_leaves(figures, boxes, name, label, at_top):
    (top,) = (box[2] for box in boxes[name] if box[0] == label)
    assert top < figures[name].height / 3 if at_top else top > figures[name].height / 2


def test_a_label_without_room_moves_under_the_plot(figures):
    shown = " ".join(texts(figures["crowded"]))
    assert "At x =" in shown
    assert all(f"Point number {i}" in shown for i in range(10))


SHIFTED = "sub(var, call(sqrt, const(2.0)))"


@pytest.mark.parametrize(
    ("text", "places", "poles"),
    [
        ("call(tan, var)", [-math.pi / 2, math.pi / 2], True),
        ("div(const(1.0), var)", [0], True),
        (f"div(const(1.0), mul({SHIFTED}, {SHIFTED}))", [math.sqrt(2)], True),
        ("call(log, call(abs, call(cos, var)))", [-math.pi / 2, math.pi / 2], True),
        ("call(floor, mul(var, const(0.7)))", [k / 0.7 for k in range(-2, 3)], False),
        (f"sub(var, call(copysign, const(0.02), {SHIFTED}))", [math.sqrt(2)], False),
        ("sel(gt(var, const(3.9)), const(1.0), const(0.01))", [3.9], False),
        ("sel(eq(var, const(1.234)), const(5.0), var)", [1.234], False),
        ("div(call(sin, var), var)", [0], False),
        ("call(tanh, mul(var, const(1e6)))", [], False),
        ("call(sqrt, call(abs, var))", [], False),
    ],
)
def test_a_curve_is_cut_at_its_poles_and_jumps_and_nowhere_else(text, places, poles):
    curve = trace(parse(text).term, -4, 4)
    assert [place.x for place in curve.breaks] == pytest.approx(places)
    assert all(place.is_pole == poles for place in curve.breaks)
    assert len(curve.pieces) == len(places) + 1
    for x, _ in curve.pieces:
        assert not any(x[0] + 1e-9 < place < x[-1] - 1e-9 for place in places)


@pytest.mark.parametrize(("name", "steps"), [("floor", 6), ("round", 7), ("heaviside", 2)])
def test_a_staircase_is_drawn_without_its_risers(figures, name, steps):
    assert [np.ptp(line[:, 1]) for line in strokes(figures[name], BLUE)] == [0] * steps


@pytest.mark.parametrize(("name", "branches", "sign"), [("tan", 3, -1), ("reciprocal", 2, 1)])
def test_no_line_runs_back_across_a_pole(figures, name, branches, sign):
    lines = strokes(figures[name], BLUE)
    assert len(lines) == branches
    assert all(np.all(sign * np.diff(line[:, 1]) >= 0) for line in lines)


@pytest.mark.parametrize(("test", "upper_is_closed"), [("ge", True), ("gt", False)])
def test_the_filled_end_of_a_jump_is_the_one_with_the_value(test, upper_is_closed):
    figure = plots.curve_plot(op(f"sel({test}(var, const(0.3)), const(1.0), const(0.0))"))
    (closed,) = styled(figure, "use", f"fill:{BLUE}")
    (hollow,) = styled(figure, "use", "fill-opacity:0;")
    assert (float(closed.get("y")) < float(hollow.get("y"))) == upper_is_closed


def test_a_pole_does_not_flatten_the_rest_of_the_curve():
    ticks = texts(plots.curve_plot(op("call(tan, var)")))[:-1]
    assert 4 <= max(abs(float(tick.replace("−", "-"))) for tick in ticks) <= 20


def test_a_derivative_gives_its_value_at_a_kink_and_keeps_to_the_domain(figures):
    assert "f ′(0) = 0" in texts(figures["relu'"])
    assert "rises from 0.01 to 1" in figures["leaky_relu'"].alt
    assert "NaN left of x = 0" in figures["log'"].alt
    assert plots.derivative_plot(replace(RELU, grad_expr=False)) is None


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (op("const(3.0)"), "flat at 3"),
        (op("const(nan)"), "no finite value"),
        (op("const(inf)"), "no finite value"),
        (op("call(exp, call(exp, mul(var, var)))"), "unbounded"),
        (op("neg(var)", range=(-1e308, 1e308), y_range=(-1e308, 1e308)), "falls"),
        (op("var", range=(0, 5e-324)), "rises"),
    ],
)
def test_a_degenerate_op_still_has_plots(entry, words):
    assert words in plots.curve_plot(entry).alt
    assert words in plots.thumbnail(entry).alt
    assert "derivative" in plots.derivative_plot(entry).alt


@pytest.mark.parametrize("name", ["tanh", "sigmoid", "erf", "atan", "erfc"])
def test_a_limit_is_named_at_the_end_where_the_curve_reaches_it(name, boxes):
    entry = CATALOG.find(name)
    left, right = evaluate(entry.term, {"var": [-1e9, 1e9]})
    assert entry.plot.guides
    for guide in entry.plot.guides:
        (middle,) = ((box[1] + box[3]) / 2 for box in boxes[name] if box[0] == guide.label)
        assert guide.y == pytest.approx(right if middle > 300 else left if middle < 160 else None)


def test_a_family_has_a_named_curve_for_each_setting():
    square = Comparison("Own", Expression("", parse("mul(a, a)", inputs=("a", "b")).term))
    entry = several("mul(a, b)", along="b", curves=({"a": 1}, {"a": -0.5}), compare=(square,))
    figure = plots.curve_plot(entry)
    (first,), (second,) = strokes(figure, BLUE), strokes(figure, ORANGE)
    assert (first[-1, 1] - first[0, 1]) / (second[-1, 1] - second[0, 1]) == pytest.approx(-2, 0.01)
    assert texts(figure)[-4:] == ["b", "a = 1", "a = −0.5", "Own"]
    compared = styled(figure, "path", "stroke-width:1.2")
    assert len([path for path in compared if path.get("clip-path")]) == 2
    assert "With a = 1, it rises from −4 to 4. With a = −0.5, it falls from 2 to −2." in figure.alt


def test_there_is_a_panel_for_each_input_that_has_a_gradient(figures):
    def headings(name):
        return [text for text in texts(figures[name]) if text.startswith("∂")]

    assert [text[:5] for text in headings("where'")] == ["∂f/∂a", "∂f/∂b"]
    assert headings("sub'") == ["∂f/∂a = 1", "∂f/∂b = −1"]
    assert headings("swiglu'") == ["∂f/∂gate", "∂f/∂up, the same for every curve"]
    assert plots.derivative_plot(CATALOG.find("floor_divide")) is None


def painted(figure, colour, opaque=False):
    """The a and b, on a map of the default range, of the pixels with this colour."""
    image = fromstring(figure.svg).find(f".//{SVG}image")
    pixels = imread(io.BytesIO(base64.b64decode(image.get("href").partition(",")[2])))
    alpha = pixels[..., 3]
    found = np.all(abs(pixels[..., :3] - to_rgb(colour)) < 0.04, axis=2) & (alpha > 0)
    rows, columns = np.nonzero(found & ((alpha == 1) == opaque))
    assert float(image.get("transform").split()[3]) < 0  # The first row is at the bottom.
    return (columns + 0.5) / alpha.shape[1] * 8 - 4, (rows + 0.5) / alpha.shape[0] * 8 - 4


def test_a_map_is_blue_above_zero_and_orange_below():
    figure = plots.curve_plot(several("sub(sub(a, const(1.0)), mul(b, const(2.0)))"))
    for colour, sign in ((BLUE, 1), (ORANGE, -1)):
        a, b = painted(figure, colour)
        assert a.size > 1e5 and np.all(sign * (a - 1 - 2 * b) > -0.05)
    assert "from about −13 to 11" in figure.alt


CIRCLE = "sub(call(hypot, a, b), const(2.5))"


@pytest.mark.parametrize(
    ("text", "colour", "key"),
    [
        (f"sel(gt({CIRCLE}, const(0.0)), add(a, const(1.0)), a)", INK, "Jump"),
        (f"div(const(1.0), {CIRCLE})", RED, "Unbounded"),
    ],
)
def test_a_map_marks_jumps_and_poles_where_the_term_has_them(text, colour, key):
    figure = plots.curve_plot(several(text))
    a, b = painted(figure, colour, opaque=True)
    assert np.hypot(a, b) == pytest.approx(2.5, abs=0.08)
    assert len(set(np.round(np.arctan2(a, b), 1))) == 63
    assert {"Jump", "Unbounded", "NaN"} & set(texts(figure)) == {key}


@pytest.mark.parametrize(
    ("text", "words", "keys"),
    [
        ("call(tanh, mul(add(a, b), const(1e4)))", "from about −1 to 1.", set()),
        ("mul(b, call(sqrt, sub(a, const(2.0))))", "NaN on 75% of the map", {"NaN"}),
        ("sel(eq(b, const(1.234)), const(9.0), a)", "jumps on the line b = 1.23", {"Jump"}),
        ("div(const(1.0), call(hypot, a, b))", "unbounded at a = 0, b = 0", {"Unbounded", "∞"}),
        ("call(exp, mul(a, b))", "to 8", {"∞"}),
        ("const(nan)", "no finite value", {"NaN"}),
        ("const(0.0)", "0 everywhere", set()),
    ],
)
def test_a_map_says_what_it_shows(text, words, keys):
    figure = plots.curve_plot(several(text))
    assert words in figure.alt
    assert {"Jump", "Unbounded", "NaN", "∞"} & set(texts(figure)) == keys


@pytest.mark.parametrize("span", [(-1e308, 1e308), (0, 5e-324)])
def test_a_map_of_an_extreme_range_is_still_drawn(span):
    entry = several("mul(a, b)", range=span)
    for draw in (plots.thumbnail, plots.derivative_plot):
        assert "<image" in draw(entry).svg


def test_thumbnails_of_several_inputs_are_small():
    for entry in (entry for entry in CATALOG.entries if entry.plot.kind):
        assert len(plots.thumbnail(entry).svg) < 10_000, entry.id


def test_entry_text_stays_text():
    entry = op(
        "const(0.0)",
        regions=(Region(HOSTILE),),
        points=(Point(0, HOSTILE),),
        guides=(Guide(HOSTILE, y=-1),),
        compare=(Comparison(HOSTILE, expression("const(0.1)")),),
        y_range=(-2, 2),
    )
    figure = plots.curve_plot(replace(entry, name=f"{HOSTILE}\x00\uffff"))
    assert texts(figure).count(HOSTILE) == 5
    assert HOSTILE in figure.alt
    assert "<script" not in figure.svg


@pytest.mark.parametrize(("scheme", "background"), [("default", "#fff"), ("slate", "#1e2129")])
def test_every_colour_is_legible_in_both_of_materials_themes(scheme, background, tmp_path):
    colours = [INK, *COLOURS]
    swatches = "".join(
        f'<rect x="{10 * i}" width="10" height="10" fill="{colour}"/>'
        for i, colour in enumerate(colours)
    )
    (tmp_path / "a.svg").write_text(f'<svg xmlns="{SVG[1:-1]}">{swatches}</svg>')
    html = f"""<!doctype html><style>{style_sheet()}</style>
        <body data-md-color-scheme="{scheme}" style="margin: 0; background: {background}">
        <div class="oa-plot"><img src="a.svg"></div>"""
    chromium(tmp_path, html, f"--screenshot={tmp_path}/shot.png")
    pixels = imread(tmp_path / "shot.png")[5, 5 : 10 * len(colours) + 6 : 10, :3]
    *shown, page = ((pixels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05
    contrast = np.maximum(shown / page, page / shown)
    assert contrast[0] > 7 and contrast.min() > 4.5


def test_an_error_is_drawn_on_the_side_and_at_the_size_where_it_happens():
    figure = errors(measurement("c", lambda negative, low: 1e7 * (negative and low == 2)))
    labels = list(fromstring(figure.svg).iter(f"{SVG}text"))
    across = {label.text: float(label.get("x")) for label in labels}
    down = {label.text: float(label.get("y")) for label in labels}
    x, y = np.concatenate(strokes(figure, BLUE)).T
    peak = x[y == y.min()]
    assert across["−100"] < peak.min() < peak.max() < across["−1"]
    assert y.min() == pytest.approx(down["1e7"] - 5, abs=2)
    assert "up to 1e7 ULP; largest between x = −8 and −4" in figure.alt
    assert "sampled" in figure.alt


def test_errors_that_coincide_share_a_line_of_the_legend():
    half, two = (lambda *_: 0.5), (lambda *_: 2.0)
    figure = errors(
        measurement("c", half),
        measurement("mlir", two),
        measurement("llvm_ir", two),
        measurement("opencl_c", two, device="A"),
        measurement("opencl_c", two, device="B", non_finite=3),
    )
    legend = " ".join(texts(figure))
    assert "PyTorch, c: up to 0.5 ULP" in legend
    assert "llvm_ir, mlir, opencl_c on A: up to 2 ULP" in legend
    assert "opencl_c on B: up to 2 ULP, apart from 3 wrong infinities or NaNs" in legend


def test_there_is_no_plot_without_figures():
    profiled = measurement("c", lambda *_: 1)
    assert errors(profiled.model_copy(update={"accuracy": None})) is None
    assert plots.error_plot(RELU, Kernel.BACKWARD, [profiled]) is None


def test_bars_are_as_long_as_their_figures():
    figure = plots.throughput_plot([row(), row(dtype="u8", gb_per_s=20, gel_per_s=5)])
    bars = [re.findall(r"[\d.]+", bar.get("d")) for bar in styled(figure, "path", f"stroke:{BLUE}")]
    f32_bytes, u8_bytes, f32_rate, u8_rate = (float(bar[2]) - float(bar[0]) for bar in bars[:4])
    assert (f32_bytes / u8_bytes, f32_rate / u8_rate) == pytest.approx((4, 2), rel=0.01)
    assert {"80", "10", "20", "5"} <= set(texts(figure))


DRAW = """
import sys
from pathlib import Path
from opatlas.catalog.load import load_catalog
from opatlas.records.cache import Cache
from opatlas.site import plots
catalog, cache = load_catalog(), Cache(Path(sys.argv[1]))
drawn = [plots.curve_plot(catalog.find(name), cache=cache) for name in ("floor", "atan2")]
print("matplotlib" in sys.modules, ascii(drawn))
"""


def test_another_process_draws_the_same_bytes_and_then_needs_no_matplotlib(figures, tmp_path):
    (settings := tmp_path / "matplotlibrc").write_text("axes.facecolor: red\ngrid.linestyle: :\n")
    environment = os.environ | {"MATPLOTLIBRC": str(settings), "PYTHONHASHSEED": "7"}
    for imported in (True, False):
        command = [sys.executable, "-c", DRAW, str(tmp_path / "cache")]
        output = subprocess.check_output(command, env=environment, text=True)
        assert output == f"{imported} {[figures['floor'], figures['atan2']]!a}\n"


def test_the_cache_goes_by_what_is_drawn_and_by_nothing_else(tmp_path):
    def stored_after(entry):
        plots.curve_plot(entry, cache=Cache(tmp_path))
        return len(list(tmp_path.glob("*/*")))

    def compared(text):
        return replace(RELU, plot=Plot(compare=(Comparison("Other", expression(text)),)))

    assert stored_after(RELU) == stored_after(replace(RELU, etymology="New prose.")) == 1
    changed = [replace(RELU, name="Ramp"), replace(RELU, op_expr=expression("var"))]
    changed += [compared("const(1.0)"), compared("const(2.0)")]
    assert [stored_after(entry) for entry in changed] == [2, 3, 4, 5]
