"""The table of frameworks in headless Chromium, used as someone who ports a model would."""

import re

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


def test_the_filters_stay_in_the_address_and_a_cell_leads_to_its_input(ours, visit):
    page = visit(ours, "frameworks/")
    names = page.locator("tr[data-op]:visible > th")
    expect(names).to_have_count(3)
    page.get_by_label("Framework", exact=False).and_(page.locator("select")).select_option("jax")
    page.get_by_label("Data type").select_option("f16")
    page.get_by_label("Result").select_option("backward")
    page.get_by_label("Difference").select_option("lost")
    expect(page).to_have_url(re.compile("framework=jax"))
    page.reload()
    expect(names).to_have_text(["SiLU"])
    cell = page.locator("tr[data-op]:visible > td:visible a")
    expect(cell).to_contain_text("loses accuracy")
    cell.click()
    evidence = page.locator("#jax-f16-backward")
    expect(evidence).to_be_in_viewport()
    expect(evidence.locator("pre").first).to_contain_text("jax.vjp(lambda x: jax.nn.silu(x), x)")


def test_both_results_are_in_view_with_their_numbers_whole(ours, visit):
    page = visit(ours, "frameworks/jax/")
    unseen = """numbers => numbers.filter((number) => {
        const frame = number.closest(".oa-scroll");
        const [own, room] = [number, frame].map((part) => part.getBoundingClientRect());
        return own.right > room.right || own.height > 30 || frame.scrollWidth > frame.clientWidth;
    }).map((number) => number.textContent)"""
    numbers = page.locator(".oa-hazards td code")
    assert numbers.count() > 6
    expect(page.locator(".oa-note").first).to_contain_text(re.compile(r"on a CPU: \w.*Another CPU"))
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 720})
        assert numbers.evaluate_all(unseen) == []
