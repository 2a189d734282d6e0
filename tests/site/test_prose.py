from html.parser import HTMLParser

import pytest

from opatlas.site.views.prose import render_prose


class Page(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(render_prose(markdown))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def test_markdown_becomes_html():
    html = render_prose("An *arc* and `asin`.\n\nNext.")
    assert html == "<p>An <em>arc</em> and <code>asin</code>.</p>\n<p>Next.</p>"


@pytest.mark.parametrize(
    "typed",
    [
        "<script>alert(1)</script>",
        '<img src="x" onerror="alert(1)">',
        "<!-- hidden --> {{ x }} $a$ 整流",
        "a {: onclick=alert(1) }",
        '--8<-- "secret.txt"',
    ],
)
def test_markup_of_other_kinds_is_shown_as_typed(typed):
    page = Page(typed)
    assert (page.tags, page.attributes, page.text) == (["p"], [], typed)


@pytest.mark.parametrize("url", ["https://example.org/a?b", "HTTP://example.org", "../a/b:c", "#a"])
def test_web_and_relative_links_are_kept(url):
    assert Page(f"[a]({url})").attributes == [("href", url)]


@pytest.mark.parametrize("form", ["[a]({})", "<{}>", "[a]\n\n[a]: {}", "![a]({})"])
@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        "JaVa&#115;cript:alert(1)",
        "java&#9;script:alert(1)",
        "data:image/png;base64,AA",
        "file:///etc/passwd",
        "//example.org/a",
    ],
)
def test_other_links_are_not_links(form, url):
    assert Page(form.format(url)).attributes == []


def test_an_image_becomes_a_link_so_that_nothing_is_loaded():
    page = Page("![A curve](https://example.org/a.png)")
    assert (page.tags, page.text) == (["p", "a"], "A curve")


def test_headings_stay_below_those_of_the_page():
    assert Page("# A\n\n###### B").tags == ["h3", "h6"]


def test_a_code_block_cannot_choose_its_class():
    assert Page("```mermaid\na\n```").attributes == []


def test_code_becomes_a_link_if_it_has_an_address_and_is_not_in_one():
    shown = render_prose("`a`, `b` and [`a`](https://a.example)", [("a", "../a/")])
    assert shown == (
        '<p><a href="../a/"><code>a</code></a>, <code>b</code> and '
        '<a href="https://a.example"><code>a</code></a></p>'
    )
