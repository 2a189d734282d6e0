"""An entry's Markdown as HTML that runs nothing and loads nothing."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

_WEB = re.compile(r"https?://", re.IGNORECASE)
_SCHEME_OR_HOST = re.compile(r"[^/?#]*:|//")


class _Prose(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        # The parser has already decoded entities and percent-encoded backslashes and controls.
        return bool(_WEB.match(url)) or not _SCHEME_OR_HOST.match(url.strip())


_PARSER = _Prose("commonmark", {"html": False}).enable("table")


def render_prose(markdown: str, links: Iterable[tuple[str, str]] = ()) -> str:
    """Raw HTML and links of other schemes are shown as typed, and an image becomes a link to it.

    `links` are words with addresses: where one is set as code, it becomes a link.
    """
    tokens = _PARSER.parse(markdown)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            # The page owns the first two levels.
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
        elif token.type == "fence":
            token.info = ""
        elif token.children:
            parts = [part for child in token.children for part in _unembedded(child)]
            token.children = list(_linked(parts, dict(links)))
    return str(_PARSER.renderer.render(tokens, _PARSER.options, {})).strip()


def _unembedded(token: Token) -> list[Token]:
    if token.type != "image":
        return [token]
    address = str(token.attrs["src"])
    return [
        Token("link_open", "a", 1, attrs={"href": address}),
        Token("text", "", 0, content=token.content or address),
        Token("link_close", "a", -1),
    ]


def _linked(tokens: list[Token], links: dict[str, str]) -> Iterator[Token]:
    in_link = False
    for token in tokens:
        in_link ^= token.type in ("link_open", "link_close")
        if token.type == "code_inline" and token.content in links and not in_link:
            yield Token("link_open", "a", 1, attrs={"href": links[token.content]})
            yield from (token, Token("link_close", "a", -1))
        else:
            yield token
