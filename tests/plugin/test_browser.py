"""The site in headless Chromium, used as a kernel engineer would."""

import re
from pathlib import Path

import pytest

from kernel_builds import shipped
from opatlas.emit.registry import BACKENDS
from opatlas.records.cell import resolve
from opatlas.records.evidence import Evidence
from opatlas.records.measurement import Flavour, Status
from opatlas.records.saved import load_saved
from opatlas.records.tiers import Tier
from opatlas.site import bundles
from opatlas.site.build import op_names
from opatlas.site.layout import SiteLayout
from opatlas.site.pages.status import status_page
from opatlas.site.views.contents import Contents
from plugin.projects import ODD_CODE, ODD_NAME, Document

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

PHONE = {"width": 390, "height": 740}
KINDS = (
    "",
    "ops/",
    "ops/silu/",
    "ops/silu/cuda_c/",
    "backends/",
    "backends/spirv/",
    "status/",
    "models/tiny/",
    "frameworks/",
    "frameworks/jax/",
    "ops/silu/frameworks/",
    "throughput/",
    "reading-the-matrix/",
)


def rows(page):
    return page.locator(".oa-matrix tr[data-op]:visible > th")


def square(page, op, backend):
    return page.locator(f'.oa-matrix td a[href*="ops/{op}/{backend}/"]')


def expect_panel(page, dtype):
    expect(page.locator(".oa-panel:visible")).to_have_count(1)
    expect(page.locator(f"#{dtype}")).to_be_in_viewport()


def search(page, words):
    page.get_by_role("textbox", name="Search").press_sequentially(words)
    return page.locator(".md-search-result__item > a")


def visit_instantly(ours, visit, path, **options):
    page = visit(ours, path, **options)
    # Instant navigation is off until the sitemap is there.
    page.wait_for_function(
        "performance.getEntriesByName(new URL('sitemap.xml', __md_scope)).length"
    )
    page.evaluate("window.sameDocument = true")
    return page


def test_the_matrix_filters_and_keeps_the_choice_in_its_address(ours, visit):
    page = visit(ours, "status/")
    expect(rows(page)).to_have_count(3)
    page.get_by_label("Name").fill("Swish")
    page.get_by_label("Data type").select_option("i8")
    expect(rows(page)).to_have_text(["SiLU"])
    expect(square(page, "silu", "c")).to_contain_text("unsupported")
    assert page.url == f"{ours.url}status/?name=Swish&dtype=i8"

    page.reload()
    expect(rows(page)).to_have_text(["SiLU"])
    page.get_by_label("Status", exact=False).last.select_option("measured")
    expect(page.get_by_text("No op matches")).to_be_visible()
    page.get_by_role("button", name="Reset").click()
    expect(rows(page)).to_have_count(3)
    assert page.url == f"{ours.url}status/"


def test_a_square_leads_to_the_evidence_for_its_dtype(ours, visit):
    page = visit(ours, "status/?dtype=bf16&kernel=forward&category=Piecewise+linear&status=junk")
    expect(rows(page)).to_have_text(["ReLU"])
    expect(square(page, "relu", "mlir")).to_contain_text("unmeasured")
    expect(square(page, "relu", "c")).to_contain_text("gold")
    square(page, "relu", "c").click()
    expect_panel(page, "bf16")
    expect(
        page.locator("#bf16-evidence").get_by_text("all 65,536 inputs").first
    ).to_be_in_viewport()
    page.go_back()
    expect(rows(page)).to_have_text(["ReLU"])


def test_the_legend_keeps_the_filters_and_back_keeps_the_view_with_the_address(ours, visit):
    page = visit_instantly(ours, visit, "status/")
    page.get_by_label("Name").fill("silu")
    page.get_by_role("link", name="What the marks mean").first.click()
    expect(page).to_have_url(f"{ours.url}status/?name=silu#legend")
    expect(page.locator("#legend")).to_be_in_viewport()
    page.get_by_label("Name").fill("rectifier")
    expect(rows(page)).to_have_text(["ReLU"])
    page.go_back()
    expect(page).to_have_url(f"{ours.url}status/?name=silu")
    expect(page.get_by_label("Name")).to_have_value("silu")
    expect(rows(page)).to_have_text(["SiLU"])
    assert page.evaluate("window.sameDocument")


def test_a_dtype_goes_by_its_other_names_and_the_key_is_that_dtypes(ours, visit):
    page = visit(ours, "status/?dtype=bfloat16&backend=cuda+c&kernel=sideways")
    expect(page.get_by_label("Data type")).to_have_value("bf16")
    expect(page.locator(".oa-matrix thead a:visible")).to_have_text(["CUDA C"])
    expect(page.get_by_text("asked for kernel “sideways”")).to_be_visible()
    assert page.url == f"{ours.url}status/?dtype=bf16&backend=cuda_c"
    for dtype, ulps, bronze in (
        ("bf16", ["1"], 1),
        ("f32", ["4"], 1),
        ("e4m3", ["1"], 0),
        ("i8", [], 0),
    ):
        page.get_by_label("Data type").select_option(dtype)
        key = page.locator(".oa-key").inner_text()
        assert (re.findall(r"(\d) ULP", key), key.count("bronze")) == (ulps, bronze)


def test_an_unsupported_square_leads_to_its_reason(ours, visit):
    page = visit(ours, "status/?dtype=i8")
    for backend, reason in (("c", "No kernels for i64"), ("spirv", "has only the dispatch")):
        square(page, "silu", backend).click()
        expect(page.locator(".oa-missing").get_by_text(reason)).to_be_in_viewport()
        page.go_back()


def test_a_phone_shows_every_backend_of_the_matrix(ours, visit):
    page = visit(ours, "status/?name=swish", viewport=PHONE)
    rows(page).scroll_into_view_if_needed()
    squares = page.locator(".oa-matrix td:visible")
    expect(squares).to_have_count(len(BACKENDS))
    expect(squares.last).to_be_in_viewport(ratio=0.99)


def timed(page):
    return page.locator(".oa-speeds tbody tr:visible > th")


def test_throughput_is_chosen_sorted_and_kept_in_the_address(ours, visit):
    page = visit(ours, "throughput/")
    expect(timed(page)).to_have_text(["ReLU", "SiLU"])
    by_ratio = page.get_by_role("button", name="× PyTorch").first
    by_ratio.click()
    expect(timed(page)).to_have_text(["SiLU", "ReLU"])
    by_ratio.click()
    expect(timed(page)).to_have_text(["ReLU", "SiLU"])
    page.get_by_label("Show").select_option("any")
    expect(timed(page)).to_have_text(["SiLU"])
    page.get_by_label("Data type").select_option("bf16")
    expect(page.get_by_text("No kernel matches")).to_be_visible()
    page.get_by_label("Kernel", exact=False).and_(page.locator("select")).select_option("backward")
    expect(page.get_by_label("Data type")).to_have_value("f32")
    expect(page.get_by_text("has no “bf16”, so it shows “f32”")).to_be_visible()
    expect(page.locator('select[name="dtype"] option:text-is("bf16")')).to_be_disabled()
    expect(timed(page)).to_have_text(["ReLU"])

    page.locator('select[name="device"]').select_option("Test GPU")
    chosen = "device=Test+GPU&backend=cuda_c&kernel=forward&dtype=f32&sort=-cache-torch&slower=any"
    expect(page).to_have_url(f"{ours.url}throughput/?{chosen}")
    page.reload()
    expect(page.locator(".oa-bench:visible > summary")).to_contain_text("Test GPU: CUDA C")
    expect(timed(page)).to_have_text(["ReLU", "SiLU"])


def test_the_headline_leads_to_its_ops_and_back(ours, visit):
    page = visit_instantly(ours, visit, "throughput/?backend=cuda_c&dtype=half")
    expect(page.get_by_text("asked for dtype “half”")).to_be_visible()
    page.locator(".oa-headline").get_by_role("link", name="2.25× 1 of 2 slower").click()
    expect(timed(page)).to_have_text(["SiLU", "ReLU"])
    expect(timed(page).first).to_be_in_viewport()
    page.go_back()
    expect(page.locator(".oa-bench:visible > summary")).to_contain_text("Test GPU: CUDA C")
    figure = page.locator(".oa-headline").get_by_role("link", name="2.50× 0 of 2 slower")
    page.goto(figure.evaluate("link => link.href"))  # all that a new tab gets
    expect(page.get_by_label("Data type")).to_have_value("bf16")


def test_released_anchors_of_throughput_open_what_they_name(ours, visit):
    page = visit(ours, "throughput/#device-2")
    for anchor, shown in (
        ("device-2", "Test GPU"),
        ("device-1-c", "Test CPU: C, ordinary forward"),
    ):
        page.goto(f"{ours.url}throughput/#{anchor}")
        expect(page.locator(".oa-bench:visible > summary")).to_contain_text(shown)
        expect(timed(page).first).to_be_in_viewport()
    page.goto(f"{ours.url}ops/silu/")
    page.get_by_role("link", name="Beside the other ops, with the method").click()
    expect(page.locator("#op-silu")).to_be_in_viewport()


def test_throughput_reads_without_javascript_on_a_phone(ours, visit):
    page = visit(ours, "throughput/", java_script_enabled=False, viewport=PHONE)
    expect(timed(page)).to_have_text(["ReLU", "ReLU", "SiLU", "SiLU"])
    page.locator(".oa-headline").get_by_role("link", name="CUDA C").click()
    expect(page.locator("#device-2-cuda_c .oa-summary")).to_be_in_viewport()
    lines = "names => names.map((name) => name.getClientRects().length)"
    assert set(timed(page).locator("a").evaluate_all(lines)) == {1}


def test_the_home_page_leads_to_each_use(ours, visit):
    page = visit(ours, "")
    uses = page.locator(".oa-uses a")
    assert [a.removeprefix(ours.url) for a in uses.evaluate_all("a => a.map((a) => a.href)")] == [
        "models/",
        "ops/",
        "ops/?offers=precise",
        "frameworks/",
        "auditing/",
        "compare/",
        "status/",
        "throughput/",
        "adding-an-op/",
    ]
    expect(uses.nth(7)).to_be_in_viewport()
    expect(page.locator("h2").first).to_contain_text("Curved activations")
    uses.nth(2).click()
    expect(page.locator(".oa-index tr[data-op]:visible > th")).to_have_text(["SiLU"])
    page.get_by_role("link", name="precise kernel").click()
    expect(page.locator("#precise")).to_be_in_viewport()


def test_search_finds_a_variant_by_its_name_its_note_and_its_term(ours, visit):
    page = visit(ours, "", searches=True)
    for words in ("fmax", "hides fault", "gt"):
        page.get_by_role("textbox", name="Search").clear()
        search(page, words)
        found = page.locator('.md-search-result a[href$="/ops/relu/#variants"]')
        expect(found.locator("mark").first).to_contain_text(words.split()[0])


def test_a_link_lands_on_its_anchor_when_the_next_page_is_slow(ours, visit):
    page = visit_instantly(ours, visit, "ops/relu/cuda_c/")
    held = []
    page.route("**/backends/cuda_c/", lambda route: held.append(route))
    with page.expect_request("**/backends/cuda_c/"):
        page.get_by_role("link", name="CUDA C dispatch kernel").click()
    page.evaluate("scrollTo(0, 1e5)")
    page.wait_for_function("history.state?.y > 0")  # Material has saved this page's position
    held[0].continue_()
    expect(page.locator("h1#top")).to_have_text("CUDA C")
    expect(page.locator("#dispatch:target")).to_be_in_viewport()
    assert page.locator("#dispatch").bounding_box()["y"] >= 48  # below the header


def test_the_script_and_the_generator_agree_on_the_worst_member(ours, visit):
    plain, scripted = (visit(ours, "status/", java_script_enabled=on) for on in (False, True))
    expect(plain.locator(".oa-filters")).to_be_hidden()
    expect(scripted.locator(".oa-filters")).to_be_visible()

    def squares(page):
        read = "links => links.map((a) => [a.innerText, a.href])"
        return page.locator(".oa-matrix td a").evaluate_all(read)

    assert len(squares(plain)) == 3 * len(BACKENDS)
    assert squares(plain) == squares(scripted)


def test_the_matrix_keeps_its_headers_in_view(ours, visit):
    page = visit(ours, "status/", viewport={"width": 1280, "height": 300})
    page.evaluate("scrollBy(0, document.querySelector('.oa-matrix').getBoundingClientRect().top)")
    header, table = (page.locator(s).first.bounding_box() for s in ("thead th", ".oa-matrix"))
    assert header["y"] > table["y"] + 30
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280


def test_from_another_name_to_a_copied_and_downloaded_kernel(ours, visit):
    page = visit(ours, "", searches=True, permissions=["clipboard-read", "clipboard-write"])
    results = search(page, "swish")
    expect(results.first).to_have_attribute("href", re.compile(r"/ops/silu/(\?|$)"))
    expect(results.and_(page.locator('[href*="/silu/c/"]'))).to_have_count(0)
    results.first.click()
    expect(page.locator("h1#top")).to_have_text("SiLU")
    for part in (".oa-plot img", ".oa-opening math"):
        expect(page.locator(part).first).to_be_in_viewport()

    page.locator(".oa-views").get_by_role("link", name="CUDA C").click()
    page.get_by_role("link", name="bf16", exact=True).click()
    assert page.url.endswith("/ops/silu/cuda_c/#bf16")
    panel = page.locator(".oa-panel:visible > .oa-listing")
    panel.get_by_role("button", name="Copy").click()
    expect(panel.get_by_role("button", name="Copied")).to_be_visible()
    with page.expect_download() as started:
        panel.get_by_role("link", name="Download").click()
    source = started.value.path().read_text()
    assert started.value.suggested_filename == "silu_bf16.cu"
    assert "silu_forward_bf16" in source
    assert page.evaluate("navigator.clipboard.readText()") == source


def test_search_reads_names_and_code_however_they_come_in(ours, visit):
    page = visit_instantly(ours, visit, "", searches=True)
    box = page.get_by_role("textbox", name="Search")
    results = page.locator(".md-search-result__item:visible > a")
    box.fill("relu")  # with no key, as a paste by the mouse
    expect(results.and_(page.locator('[href$="/ops/odd/"]'))).to_be_visible()
    expect(results.and_(page.locator('[href$="/ops/relu/"]'))).to_have_count(1)
    expect(results.first).to_have_attribute("href", f"{ours.url}ops/relu/")
    box.fill("y = torch.nn.functional.silu(x)")
    page.keyboard.press("Enter")
    expect(page.locator("h1#top")).to_have_text("SiLU")
    assert page.evaluate("window.sameDocument")


MEANINGS = {
    "torch.nn.GELU": "gelu",
    "F.gelu(x)": "gelu",
    "h = torch.nn.functional.gelu(h, approximate='tanh')": "gelu_tanh",
    'nn.GELU(approximate="tanh")': "gelu_tanh",
    "jax.nn.gelu": "gelu_tanh",
    "jax.nn.gelu(x, approximate=False)": "gelu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "GELU (tanh)": "gelu_tanh",
    "nn.RMSNorm": "rms_norm",
    "self.norm = LlamaRMSNorm(size)": "rms_norm",
    "torch.softmax": "softmax",
    "scores.softmax(dim=-1)": "softmax",
    "where": "where",
    "tf.nn.leaky_relu": "leaky_relu",
    "numpy.modf": "frac",
    "Swish": "silu",
    "Sigmoid": "sigmoid",
    "log": "log",
    "how is it measured": None,
}


def test_a_name_in_code_means_its_op_in_the_shipped_catalog(contexts):
    catalog = shipped()
    compared = load_saved(catalog.root, ["gelu", "leaky_relu"]).frameworks
    contents = Contents(
        catalog, catalog.entries, Evidence((), frameworks=compared), SiteLayout(), None
    )
    script = (Path(bundles.__file__).parent / "scripts/names.js").read_text("utf-8")
    best = f"texts => {{const OP_NAMES = {op_names(contents)}; {script}\n"
    best += "return texts.map((text) => opsNamed(text)[0]?.op.id ?? null)}"
    with contexts().new_page() as page:
        found = page.evaluate(best, list(MEANINGS))
    assert dict(zip(MEANINGS, found, strict=True)) == MEANINGS


def test_every_filter_knows_the_names_that_search_does(ours, visit):
    page = visit_instantly(ours, visit, "ops/")
    for tab in ("Ops", "Frameworks", "Throughput"):
        page.locator(".md-tabs").get_by_role("link", name=tab).click()
        expect(page.locator("h1#top")).to_contain_text(tab, ignore_case=True)
        page.get_by_label("Name").fill("jax.nn.swish(x)")
        expect(page.locator("tr[data-op]:visible > th")).to_have_text(["SiLU"])
    assert page.evaluate("window.sameDocument")


def test_a_kernel_that_failed_or_waits_has_its_own_mark_and_filter(ours, visit):
    ran = next(m for m in load_saved(shipped().root, ["relu"]).measurements if m.tier)
    changes = {
        "stale": {"fingerprint": "earlier"},
        "mismatch": {"tier": Tier.MISMATCH},
        "error": {"status": Status.ERROR, "tier": None},
        "unmeasured": {"status": Status.UNMEASURED, "tier": None},
    }
    backends = dict(zip(changes, BACKENDS, strict=False))
    records = (ran.model_copy(update=changes[m] | {"backend": b}) for m, b in backends.items())
    *_, half_run = BACKENDS
    sound = ran.model_copy(update={"backend": half_run, "tier": Tier.SILVER})
    waiting = sound.model_copy(update=changes["unmeasured"] | {"flavour": Flavour.RUNTIME})
    *cells, runtime = (resolve(ran.fingerprint, [record]) for record in (*records, sound, waiting))
    evidence = Evidence(cells=tuple(cells), runtime=(runtime,))
    contents = Contents(shipped(), shipped().select(["relu"]), evidence, SiteLayout(), None)
    frame = (ours.site / "status/index.html").read_text("utf-8")
    body = status_page(contents, {}).body
    marked = re.sub(r"(?s)<h1 id=.*(?=</article>)", lambda _: body, frame)

    page = visit(ours, "ops/")
    page.route("**/status/", lambda route: route.fulfill(body=marked, content_type="text/html"))
    page.goto(f"{ours.url}status/")
    # A reset draws new marks a moment later, so the mark is found and read in one step.
    looks = """(link) => ["color", "background", "border"]
        .map((name) => getComputedStyle(link.querySelector(".oa-mark"))[name]).join()"""
    seen = {}
    for mark, backend in backends.items():
        expect(square(page, "relu", backend)).to_contain_text(mark)
        seen[mark] = square(page, "relu", backend).evaluate(looks)
        page.locator('select[name="backend"]').select_option(backend)
        failed = mark in ("mismatch", "error")
        for status, shown in (("failed", failed), ("waiting", not failed), (mark, True)):
            page.locator('select[name="status"]').select_option(status)
            expect(rows(page)).to_have_count(int(shown))
        page.get_by_role("button", name="Reset").click()
    assert len({seen["stale"], seen["unmeasured"], seen["error"]}) == 3
    assert seen["mismatch"] == seen["error"]

    # Runtime kernels that have not run stand beside the others' tier, with or without the script.
    expect(square(page, "relu", half_run)).to_have_text(re.compile(r"silver.* runtime \?$"))
    assert re.search(r"silver <small>on CPU, runtime \?</small>", body)
    page.locator('select[name="kernel"]').select_option("runtime")
    expect(square(page, "relu", half_run)).to_have_text("? unmeasured")


def test_instant_navigation_keeps_formulas_and_filters_working(ours, visit):
    page = visit_instantly(ours, visit, "ops/relu/")
    page.locator(".md-tabs").get_by_role("link", name="Status").click()
    page.get_by_label("Name").fill("silu")
    expect(rows(page)).to_have_text(["SiLU"])
    rows(page).get_by_role("link").click()
    expect(page.locator("h1#top")).to_have_text("SiLU")
    assert page.locator(".oa-opening math").first.bounding_box()["height"] > 10
    page.wait_for_function("document.querySelector('.oa-plot img').naturalWidth > 0")
    page.locator('.oa-grid a[href$="/c/#e4m3"]').first.click()
    expect_panel(page, "e4m3")
    assert page.evaluate("window.sameDocument")


def test_every_listing_is_readable_without_javascript(ours, visit):
    page = visit(ours, "ops/relu/c/", java_script_enabled=False)
    expect(page.locator(".oa-panel > .oa-listing:visible")).to_have_count(11)
    expect(page.locator("[data-oa-copy]:visible")).to_have_count(0)


def test_entry_text_stays_text(ours, visit):
    page = visit(ours, "ops/odd/", searches=True)
    assert page.title().startswith(ODD_NAME)
    for place in ("h1#top", ".oa-card", ".oa-listing-title", ".md-nav--primary"):
        expect(page.locator(place)).to_contain_text(ODD_NAME)
    assert page.locator(".oa-listing code").text_content() == ODD_CODE
    expect(search(page, "strangeness").first).to_contain_text(ODD_NAME)
    for path in ("", "status/", "ops/", "ops/odd/c/"):
        assert ODD_NAME in Document(ours.site / path / "index.html").text


def test_a_site_opened_from_disk_works(theirs, visit):
    page = visit(theirs, "index.html", searches=True)
    search(page, "rectifier").first.click()
    page.wait_for_function("document.querySelector('.oa-plot img')?.naturalWidth > 0")
    page.locator('.oa-grid a[href="c/index.html#bf16"]').first.click()
    expect_panel(page, "bf16")
    expect(page.locator(".md-nav--primary").get_by_role("link", name="Our guide")).to_be_visible()


def test_directory_urls_work_from_disk_too(ours, visit):
    on_disk = type(ours)(ours.project, ours.site, ours.site.as_uri() + "/", {})
    page = visit(on_disk, "index.html")
    page.locator(".oa-gallery").get_by_text("SiLU").click()
    expect(page.locator("h1#top")).to_have_text("SiLU")
    page.goto(f"{on_disk.url}ops/silu/c/index.html#bf16")
    expect_panel(page, "bf16")


def test_an_ops_page_answers_before_it_shows_its_marks(ours, visit):
    page = visit(ours, "ops/silu/", viewport={"width": 1280, "height": 1000})
    for part in (".oa-opening img", ".oa-opening math", ".oa-answers"):
        for shown in page.locator(part).all():
            expect(shown).to_be_in_viewport()
    expect(page.locator(".oa-opening math").last).to_contain_text("f′(x)=")
    expect(page.locator(".oa-answers dt")).to_contain_text(
        ["Watch for", "At the edges", "Which kernel"]
    )
    watch, *_, which = page.locator(".oa-answers dd").all_inner_texts()
    assert re.match(r"With inputs from −10 to 10 in f32, .* of its value.*loses", watch, re.S)
    assert re.match(r"Inference: .*PyTorch's speed.*Training: ", which, re.S)
    expect(page.locator("h2").first).to_contain_text("Where the name comes from")
    assert page.locator(".oa-grid").bounding_box()["height"] < 300


def test_a_backends_page_opens_with_the_ops_own_function_in_the_chosen_dtype(ours, visit):
    page = visit_instantly(ours, visit, "ops/silu/cuda_c/")
    own = page.locator(".oa-panel:visible > .oa-own")
    expect(own).to_be_in_viewport()
    expect(own.locator("code")).to_contain_text(re.compile(r"^static .* silu_f32\(float x\)"))
    expect(page.locator("#self-check + p")).to_contain_text("the forward kernel alone")

    page.get_by_role("link", name="f16", exact=True).click()
    page.locator(".oa-views").get_by_role("link", name="MLIR").click()
    expect(page.locator("h1#top")).to_have_text("SiLU in MLIR")
    expect_panel(page, "f16")
    overview = page.locator(".oa-views").get_by_role("link", name="Overview")
    new_tab = visit(ours, overview.evaluate("link => link.href").removeprefix(ours.url))
    new_tab.locator("a[data-dtypes]").first.click()
    expect(new_tab.locator("#f16-precise")).to_be_in_viewport()
    new_tab.goto(f"{ours.url}ops/silu/c/?dtype=int8")
    expect(new_tab.get_by_text("There is no i8 here, so this is f32.")).to_be_visible()
    expect(new_tab.locator("article")).to_contain_text("silu_f32_check.c Within 4 ULP, or 1e−5")
    header = new_tab.locator("#f32 > .oa-listing code")
    expect(header).to_contain_text(re.compile(r"// Error .* absolute.*\s// Infinities .* at -inf"))
    page.goto(f"{ours.url}ops/silu/mlir/#bf16-precise")
    expect_panel(page, "bf16")
    expect(page.locator("#bf16-precise")).to_be_in_viewport()
    page.goto(f"{ours.url}ops/silu/mlir/#torch.float32")
    expect_panel(page, "f32")


# The numbers that have a place on the page and no ink, with every frame scrolled by `share`.
BLANKED = """async (share) => {
    const article = document.querySelector("article");
    for (const frame of article.querySelectorAll(".oa-scroll")) {
        frame.scrollTo(share * frame.scrollWidth, 0);
    }
    for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
    const seen = {opacityProperty: true, visibilityProperty: true};
    const inkless = (part) =>
        getComputedStyle(part).color === "rgba(0, 0, 0, 0)" || !part.checkVisibility(seen);
    const hasNumber = (part) => [...part.childNodes].some((node) => node.data?.match(/\\d/));
    return [...article.querySelectorAll(":is(th, td, code), :is(th, td) *")]
        .filter((part) => hasNumber(part) && part.checkVisibility() && inkless(part))
        .map((part) => part.textContent);
}"""


@pytest.mark.parametrize("path", ["ops/silu/", "ops/silu/c/", "throughput/"])
def test_a_phone_never_hides_a_number(ours, visit, path):
    page = visit(ours, path, viewport=PHONE)
    for width in (360, 375, 430):
        page.set_viewport_size({**PHONE, "width": width})
        for share in (0, 0.2, 1):
            assert page.evaluate(BLANKED, share) == []


LINES_OF_FLAGS = """() => {
    const article = document.querySelector("article");
    const texts = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
    const flags = [];
    while (texts.nextNode()) {
        for (const {0: flag, index} of texts.currentNode.data.matchAll(/--[a-z]+/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, index);
            range.setEnd(texts.currentNode, index + flag.length);
            flags.push([flag, range.getClientRects().length]);
        }
    }
    return flags;
}"""


@pytest.mark.parametrize("path", ["ops/silu/cuda_c/", "reading-the-matrix/"])
def test_no_flag_breaks_after_its_hyphens(ours, visit, path):
    page = visit(ours, path)
    for width in range(320, 440, 12):
        page.set_viewport_size({**PHONE, "width": width})
        assert {lines for _, lines in page.evaluate(LINES_OF_FLAGS)} - {0} == {1}


def test_the_narrowest_phone_has_all_of_pytorchs_special_values_in_view(ours, visit):
    page = visit(ours, "ops/silu/", viewport={**PHONE, "width": 360})
    frame = page.get_by_role("group", name="Special values, forward")
    frame_box, cell = frame.bounding_box(), frame.locator("td").nth(1).bounding_box()
    assert cell["x"] + cell["width"] <= frame_box["x"] + frame_box["width"]


def test_a_phone_keeps_the_inputs_and_says_what_scrolls_and_to_which_side(ours, visit):
    page = visit(ours, "ops/silu/", viewport=PHONE)
    frame = page.get_by_role("group", name="Special values, forward")
    expect(frame).to_have_class(re.compile("oa-overflows"))
    first = frame.locator("tbody th").first
    place = first.bounding_box()["x"]
    for left, more in ((0, "right"), (10_000, "left")):
        frame.evaluate(f"frame => frame.scrollTo({left}, 0)")
        expect(frame).to_have_class(re.compile(f"oa-more-{more}"))
        assert first.bounding_box()["x"] == pytest.approx(place, abs=1)
    expect(frame).not_to_have_class(re.compile("oa-more-right"))
    broken = "codes => codes.filter((c) => c.getClientRects().length > 1).map((c) => c.textContent)"
    assert page.locator("article :not(pre) > code").evaluate_all(broken) == []

    page.set_viewport_size({"width": 1280, "height": 740})
    formula = page.locator(".oa-opening .oa-math").last
    expect(formula).not_to_have_class(re.compile("oa-overflows"))
    cue = "formula => getComputedStyle(formula, '::before').content"
    assert formula.evaluate(cue) == "none"
    page.set_viewport_size({"width": 160, "height": 740})
    expect(formula).to_have_class(re.compile("oa-overflows"))
    assert "scrolls" in formula.evaluate(cue)


FOLLOW = """(href) => new Promise((arrived) => {
    const before = document.querySelector("article");
    document$.subscribe(() => before.isConnected || arrived());
    before.appendChild(Object.assign(document.createElement("a"), {href})).click();
})"""
# Of a table's rows the first few show all its looks, and the others would only take time.
# Colours are all that the dark theme changes. A listing has those of the op's own functions.
VIOLATIONS = """async (part) => {
    const repeats = [".oa-listing pre", ".oa-fold:not([open])", ".oa-scroll tr:nth-child(n + 6)"];
    const parts = {include: [part], exclude: repeats};
    document.body.dataset.mdColorScheme = "default";
    const light = await axe.run(parts, {resultTypes: ["violations"]});
    document.body.dataset.mdColorScheme = "slate";
    const colours = ["color-contrast", "link-in-text-block"];
    const dark = await axe.run(parts, {resultTypes: ["violations"], runOnly: colours});
    return [...light.violations, ...dark.violations]
        .filter((found) => ["serious", "critical"].includes(found.impact))
        .map((found) => [found.id, found.nodes[0].html, found.nodes[0].failureSummary]);
}"""


def test_no_page_has_a_serious_accessibility_violation_or_overflows_a_phone(ours, visit):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page = visit_instantly(ours, visit, KINDS[0])
    page.evaluate(axe.axe_script)
    problems = []
    for path in KINDS:
        page.set_viewport_size({"width": 1280, "height": 720})
        if path:
            page.evaluate(FOLLOW, ours.url + path)
        part = "article" if path else "html"  # what lies around it is the same on every page
        problems += [(path, *found) for found in page.evaluate(VIOLATIONS, part)]
        page.set_viewport_size(PHONE)
        if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
            problems.append((path, "wider than a phone"))
    assert not problems, "\n".join(map(str, problems))
