"""Suites, baselines, JUnit and the report. The kernels run once, and the tests share that."""

import html
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from kernel_builds import ROOT
from opatlas.errors import UsageError
from opatlas.suite import running
from opatlas.suite.baseline import changes, read_baseline, sizes_of, write_baseline
from opatlas.suite.file import read_suite
from opatlas.suite.outcome import SuiteOutcome
from opatlas.suite.report import write_report
from opatlas.suite.running import NoVerdict

CATALOG = ROOT / "catalog"
KERNELS = """import os
import numpy as np
def sound(x): return -x
def one_off(x): return np.where(x == 5, x, -x)
def two_off(x): return np.where((x == 5) | (x == 6), x, -x)
def dies(x): os.abort()
"""
SYMBOLS = ("sound", "one_off", "two_off", "dies", "absent")
TITLE = "neg i8 forward, mine"


def suite_of(*lines: str, defaults: str = "{op: neg, file: k.py, dtype: i8}") -> str:
    return "\n".join([f"defaults: {defaults}", "kernels:", *(f"  - {line}" for line in lines)])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "k.py").write_text(KERNELS)
    (folder / "s.yaml").write_text(suite_of(*(f"symbol: {symbol}" for symbol in SYMBOLS)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPATLAS_JOBS", "1")
        patch.setenv("OPATLAS_CACHE", str(folder / "cache"))
        done = running.run_suite(read_suite(folder / "s.yaml", CATALOG))
    return {request.symbol: result for request, result in done.items()}


@pytest.fixture
def suite(command, results, monkeypatch):
    """The command for one kernel, `mine`, or several. It gets the results of the one real run."""
    monkeypatch.setattr(running, "run_suite", lambda some: {r: results[r.symbol] for r in some})
    Path("k.py").write_text(KERNELS)

    def run(symbols: str, *options: str, name: str = "mine") -> tuple[int, str, str]:
        named = f", name: {json.dumps(name)}" * (" " not in symbols)
        Path("s.yaml").write_text(suite_of(*(f"{{symbol: {s}{named}}}" for s in symbols.split())))
        return command("--suite", "s.yaml", *options)

    return run


def test_a_crash_and_a_missing_function_do_not_stop_the_others(suite, results):
    status, out, _ = suite(" ".join(SYMBOLS), "--json", "--junit", "out/a.xml")
    kernels = json.loads(out)["kernels"]
    assert [k["status"] for k in kernels] == ["passed", "failed", "failed", "failed", "no_verdict"]
    assert [finding["kind"] for finding in kernels[3]["report"]["findings"]] == ["crash"]
    assert isinstance(results["absent"], NoVerdict)
    assert (status, "no function named absent" in kernels[4]["error"]) == (2, True)
    cases = ElementTree.parse("out/a.xml").iter("testcase")
    assert [case[0].tag for case in cases] == ["system-out", *["failure"] * 3, "error"]
    assert (suite("sound")[0], suite("sound one_off")[0]) == (0, 1)


def test_a_baseline_fails_only_what_is_new_or_has_grown(suite):
    assert suite("one_off", "--write-baseline", "b.yaml")[0] == 0
    written = Path("b.yaml").read_text()
    assert re.search(rf"\n{TITLE}:\n  mismatch.*: {{inputs: 1[,}}]", written)
    for symbol, expected, words in (
        ("one_off", 0, "known: mismatch"),
        ("two_off", 1, "from 1 to 2 inputs"),
        ("dies", 1, "new: crash"),
        ("sound", 0, "mended: mismatch"),
        ("sound one_off", 1, f"in the baseline, and not audited: {TITLE}"),
    ):
        status, out, _ = suite(symbol, "--baseline", "b.yaml")
        assert (status, words in out, "mended" in out) == (expected, True, symbol == "sound"), out
    assert suite("absent", "--write-baseline", "b.yaml")[0] == 2
    assert Path("b.yaml").read_text() == written


@pytest.mark.parametrize(("ulps", "fails"), [(1.2341e15, False), (1.29e15, False), (1.4e15, True)])
def test_a_larger_error_on_the_same_inputs_has_grown(tmp_path, ulps, fails):
    finding = {"kind": "mismatch", "symptom": "wrong_values", "cause": None, "inputs": 9}
    before, now = (sizes_of([finding | {"worst_ulps": worst}]) for worst in (1.234e15, ulps))
    write_baseline(tmp_path / "b.yaml", {TITLE: before})
    (change,) = changes(read_baseline(tmp_path / "b.yaml")[TITLE], now)
    assert change.fails == fails


def test_a_name_stays_text_everywhere(suite):
    name, options = "<b>a: #'</b>", ("--junit", "a.xml", "--report", "site")
    suite("one_off", "--write-baseline", "b.yaml", name=name)
    assert suite("one_off", "--baseline", "b.yaml", *options, name=name)[0] == 0
    (case,) = ElementTree.parse("a.xml").iter("testcase")
    assert (case.get("name").endswith(name), case[0].tag) == (True, "skipped")
    assert not any("<b>a" in page.read_text() for page in Path("site").glob("*.html"))


def test_a_message_reads_on_its_page_as_it_does_in_the_terminal(tmp_path):
    (tmp_path / "k.py").touch()
    (tmp_path / "s.yaml").write_text(suite_of("symbol: f"))
    (request,) = read_suite(tmp_path / "s.yaml", CATALOG)
    reason = "<i> & `x` is -2.5e-08"
    write_report(tmp_path, SuiteOutcome.of("s", {request: NoVerdict(reason)}, None))
    (page,) = tmp_path.glob("neg-*.html")
    assert reason.replace("`", "") in html.unescape(re.sub("<[^>]*>", "", page.read_text()))


def test_the_report_is_whole_and_replaces_only_its_own_pages(suite):
    suite("two_off", "--report", "site")
    Path("site/mine.html").write_text("mine")
    suite("sound one_off absent", "--report", "site")
    index = Path("site/index.html").read_text()
    linked = set(re.findall(r'(?:href|src)="(?!data:)([^"]+)"', index))
    assert linked | {"mine.html"} == {path.name for path in Path("site").iterdir()}
    assert len(linked) == 5
    pages = "".join(page.read_text() for page in Path("site").glob("neg-*.html"))
    assert ("x = 5" in pages, "Not tried" in pages, "named absent" in pages) == (True,) * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--write-baseline s.yaml", "s.yaml exists and is no baseline"),
        ("--junit k.py", "--junit would replace k.py"),
        ("--report .", "index.html is not from an earlier report"),
        ("--report k.py/site", "cannot write k.py/site"),
        ("--baseline b.yaml", "make it with --write-baseline b.yaml"),
        ("--baseline index.html", "index.html:1:1: expected keys and their values"),
        ("--dtype f16", "under `defaults`"),
    ],
)
def test_what_would_lose_work_or_mislead_is_refused(suite, options, message):
    Path("index.html").write_text("mine")
    status, out, err = suite("sound", *options.split())
    assert (status, out, message in err) == (2, "", True), err
    assert (Path("index.html").read_text(), Path("k.py").read_text()) == ("mine", KERNELS)


def test_lists_multiply_and_defaults_go_where_they_fit(tmp_path):
    for name in ("k.py", "k.c"):
        (tmp_path / name).touch()
    (tmp_path / "s.yaml").write_text(
        suite_of(
            "{op: elu, file: k.py, dtype: [f32, bfloat16], kernel: [forward, backward]}",
            "{op: [relu, neg], file: k.c, max_ulp: , range: [-1, 1]}",
            defaults="{array: torch, param: alpha=2, max-ulp: 4}",
        )
    )
    *python, relu, _ = read_suite(tmp_path / "s.yaml", CATALOG)
    assert [request.title for request in python][1::2] == [
        "elu f32 backward, k.py, alpha=2",
        "elu bf16 backward, k.py, alpha=2",
    ]
    assert (python[0].array, python[0].criteria.max_ulp) == ("torch", 4)
    assert (relu.file, relu.array, relu.params) == (tmp_path / "k.c", None, {})
    assert (relu.criteria.max_ulp, relu.criteria.range) == (None, (-1, 1))


def test_each_fault_of_a_suite_has_its_place_and_a_way_out(tmp_path):
    faults = {
        "{symbl: f}": "3:6: unknown key 'symbl'; did you mean 'symbol'?",
        "{dtype: f33}": "4:13: unknown dtype 'f33'",
        "{file: absent.c}": "5:12: ",
        "{atol: -1}": "6:12: --atol must be a finite number",
        "{call: 'float f(float input)'}": "7:12: --call is for C",
        "{param: {alpha: 1}}": "8:13: neg has no parameter 'alpha'",
        "{op: }": "9:5: the key 'op' is missing",
        "{large: maybe}": "10:13: 'large' must be true or false",
        "{op: nge}": "11:10: no op 'nge'",
        "{atol: 1}": "",
        "{atol: 2}": "13:5: neg i8 forward, k.py is on line 12 too; remove one, or give each a",
    }
    (tmp_path / "k.py").touch()
    (tmp_path / "s.yaml").write_text(suite_of(*faults))
    with pytest.raises(UsageError) as raised:
        read_suite(tmp_path / "s.yaml", CATALOG)
    for line, fault in zip(
        str(raised.value).splitlines(), filter(None, faults.values()), strict=True
    ):
        assert f"s.yaml:{fault}" in line
