"""Syntax highlighting: lexers that Pygments lacks, and compact HTML for listings."""

import re
from functools import cache, lru_cache
from html import escape
from itertools import groupby
from typing import Any, ClassVar

from pygments.lexer import Lexer, RegexLexer, default, words
from pygments.lexers import get_lexer_by_name
from pygments.token import (
    STANDARD_TYPES,
    Comment,
    Error,
    Keyword,
    Name,
    Number,
    Operator,
    Punctuation,
    String,
    Text,
    _TokenType,
)
from pygments.util import ClassNotFound

from opatlas.expr.primitives import PRIMITIVES, Kind


def _any_of(*names: str) -> words:
    return words(names, suffix=r"\b")


def _applied(*names: str) -> words:
    return words(names, suffix=r"(?=\s*\()")


def _primitives(*kinds: Kind) -> list[str]:
    return [name for name, row in PRIMITIVES.items() if row.kind in kinds]


class OpExprLexer(RegexLexer):
    name = "op_expr"
    aliases: ClassVar[list[str]] = ["op_expr"]
    tokens: ClassVar[dict[str, Any]] = {
        "root": [
            (r"\s+", Text.Whitespace),
            (r"%.*", Comment.Single),
            (r"[-+]?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?|[-+]?(inf|nan)\b", Number),
            (r"op_expr(?=\s*\()", Keyword.Declaration, "name"),
            (r"(const|scalar|call|cast)(?=\s*\()", Name.Builtin, "name"),
            (_applied("let", *_primitives(Kind.CHOICE, Kind.CONDITION)), Keyword),
            (_applied(*_primitives(Kind.ARITHMETIC, Kind.REDUCTION, Kind.SWAP)), Name.Function),
            (r"\w+(?=\s*\()", Name),
            # An input, or a named subterm. It may share its name with a function, as `cos` does.
            (r"\w+", String.Symbol),
            (r".", Punctuation),
        ],
        "name": [
            (r"[ (]+", Punctuation),
            (_any_of(*_primitives(Kind.CALL)), Name.Function, "#pop"),
            (r"(?!(inf|nan)\b)[A-Za-z_]\w*", Name, "#pop"),
            default("#pop"),
        ],
    }


class MlirLexer(RegexLexer):
    name = "MLIR"
    aliases: ClassVar[list[str]] = ["mlir"]
    tokens: ClassVar[dict[str, Any]] = {
        "root": [
            (r"\s+", Text.Whitespace),
            (r"//.*", Comment.Single),
            (r'"(\\.|[^"\\\n])*"', String),
            (r"%[\w.$#-]+", Name.Variable),
            (r"@[\w.$]+", Name.Function),
            (r"[#^!][\w.$]+", Name.Label),
            (r"([\d?]+x)*([su]?i\d+|b?f\d+\w*|index)\b", Keyword.Type),
            (r"(memref|tensor|vector)(?=<)", Keyword.Type),
            (r"-?(0x[\da-fA-F]+|\d+(\.\d*)?([eE][-+]?\d+)?)", Number),
            (r"[a-z_]\w*(\.\w+)+", Keyword),
            (_any_of("module", "return", "private", "attributes", "ins", "outs", "to"), Keyword),
            (r"\w+", Name),
            (r".", Punctuation),
        ]
    }


_OWN: dict[str, type[Lexer]] = {"op_expr": OpExprLexer, "mlir": MlirLexer}
_BY_LINE = {"c", "cuda", "llvm", "python", *_OWN}
"""Languages in which only a block comment, a long string or a backslash goes over a line's end."""
_CARRIED_OVER = (r"/\*(?!.*\*/)", r"\\\r?\n", "'''", '"""')
"""Apart, since a pattern with a fixed start is found many times quicker."""
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def highlight(code: str, language: str) -> str:
    """HTML for the inside of `<pre><code>`, whose text is exactly `code`."""
    language = language.strip().lower()
    if language in _BY_LINE and not any(re.search(mark, code) for mark in _CARRIED_OVER):
        # The site's listings share most of their lines, and Pygments is slow.
        return "".join(_line(line, language) for line in _LINE.findall(code))
    return _html(code, language)


def _html(code: str, language: str) -> str:
    """No span holds a line end, so an added last one can be cut off again."""
    # Lexers expect a final line end, and `get_tokens` would also rewrite tabs, CRs and a BOM.
    padded = code if code.endswith("\n") else code + "\n"
    tokens = [(kind, text) for _, kind, text in _lexer(language).get_tokens_unprocessed(padded)]
    if "".join(text for _, text in tokens) != padded:
        tokens = [(Text, padded)]
    html = "".join(
        "\n".join(_span(name, part) for part in "".join(text for _, text in run).split("\n"))
        for name, run in groupby(tokens, key=lambda token: _class(token[0]))
    )
    return html if code.endswith("\n") else html[:-1]


_line = lru_cache(1 << 16)(_html)


def _span(name: str, text: str) -> str:
    # An HTML parser would turn a bare CR into a line end.
    html = escape(text, quote=False).replace("\r", "&#13;")
    return f'<span class="{name}">{html}</span>' if name and text.strip() else html


@cache
def _class(kind: _TokenType) -> str:
    lineage = kind.split()
    if Name.Variable.Global in lineage:
        return STANDARD_TYPES[Name.Function]
    if kind in (Name, Operator) or {Text, Punctuation, Error, Name.Variable}.intersection(lineage):
        return ""
    return next((STANDARD_TYPES[k] for k in reversed(lineage) if k in STANDARD_TYPES), "")


@cache
def _lexer(language: str) -> Lexer:
    try:
        return _OWN[language]() if language in _OWN else get_lexer_by_name(language)
    except ClassNotFound:
        return get_lexer_by_name("text")
