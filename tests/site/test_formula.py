import re
from dataclasses import replace
from xml.etree.ElementTree import fromstring

import pytest

from kernel_builds import shipped
from opatlas.catalog.load import load_catalog
from opatlas.errors import OpatlasError
from opatlas.expr.derivative import derivative
from opatlas.expr.parse import parse
from opatlas.expr.primitives import PRIMITIVES, Kind
from opatlas.expr.term import VAR, apply
from opatlas.site.formula import render_formula, render_term
from opatlas.site.views.definitions import function_of, gradients_of
from page_text import words

FORMS = {"mfrac": "[{}]/[{}]", "msup": "{}^[{}]", "msub": "{}_{}"}


def read(mathml):
    """The MathML as one would type it, with [ ] for the grouping that layout gives."""

    def flat(node):
        parts = [flat(child) for child in node]
        if node.tag in FORMS:
            return FORMS[node.tag].format(*parts)
        joined = {"mtable": "; ", "mtr": " "}.get(node.tag, "").join(parts)
        return f"√[{joined}]" if node.tag == "msqrt" else joined + (node.text or "")

    return flat(fromstring(mathml)).replace("\xa0", " ")


def term(text):
    return parse(text, {"alpha": 2.0, "min_val": 1.0}, allow_dy=True).term


@pytest.mark.parametrize(
    ("plain", "latex"),
    [
        ("f(x) = max(0, x)", r"f(x) = \max(0, x)"),
        ("$f(x) = e^{-x} + max(0, x)$", r"f(x) = e^{-x} + \max(0, x)"),
        ("x / (1 + e^-x)", r"x \mathbin{/} (1 + e^{-x})"),
        ("alpha * sqrt(x**2 + 1) <= e^(2*(x))", r"\alpha \cdot \sqrt{x^2 + 1} \le e^{2 \cdot (x)}"),
        ("1e-3", r"1 \times 10^{-3}"),
    ],
)
def test_plain_text_reads_as_the_latex_would(plain, latex):
    assert read(render_formula(plain)) == read(render_formula(latex))


def test_a_function_name_is_one_upright_word_set_off_from_its_argument():
    assert "<mi>max</mi><mo" in render_formula("f(x) = max(0, x)")
    assert "<mi>x</mi><mspace" in render_formula(r"x \tanh y")
    assert "<mi>tanh</mi><mspace" in render_formula(r"x \tanh y")


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\begin{cases} x & x < 0 \\ \frac{1}{2} & x \ge 0 \end{cases}", "{x x<0; [1]/[2] x≥0"),
        (r"a = 1 \\ b = 2", "a=1; b=2"),
        (r"\begin{aligned} a &= 1 \\ b &= 2 \end{aligned}", "a =1; b =2"),
        (r"\operatorname{log1p}(x) \le 5% x", "log1p(x)≤5%x"),
        (r"\text{</math><script>&lt; | * </script>}", "</math><script>&lt; | * </script>"),
    ],
)
def test_latex_keeps_its_structure_and_its_text(latex, expected):
    assert read(render_formula(latex)) == expected


@pytest.mark.parametrize(
    "latex",
    [
        r"\href{javascript:evil}{x}",
        r"\style{background:url(//evil)}{x}",
        r"\class{evil}{x}",
        r"\color{evil} x",
        r"\textcolor{evil}{x}",
        r'x \hspace{1em" evil="}',
        r"x \hspace{9999em}",
    ],
)
def test_latex_cannot_link_or_style(latex):
    mathml = render_formula(latex)
    assert read(mathml) == "x"
    assert not re.search("evil|9999|href|class", mathml)


@pytest.mark.parametrize(
    ("latex", "cause"),
    [
        (r"\tnah x", r"unknown command \tnah"),
        (r"\frac{1}{2", "'{' is never closed"),
        (r"\sqrt x}", "'}' closes nothing"),
        (r"\frac{1}", "lacks an argument"),
        (r"\left( x", "missing right"),
        ("x^", "missing super script"),
        (r"\def\a{xx} \a", r"\def is not supported"),
        pytest.param(r"\sqrt{" * 2000 + "x" + "}" * 2000, "nested too deeply", id="deep"),
    ],
)
def test_a_formula_that_cannot_be_rendered_says_why(latex, cause):
    with pytest.raises(OpatlasError, match=re.escape(cause)):
        render_formula(latex)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("div(var, add(const(1.0), call(exp, neg(var))))", "[x]/[1+e^[−x]]"),
        ("sub(var, sub(dy, const(alpha)))", "x−(dy−α)"),
        ("sub(sub(var, dy), const(min_val))", "x−dy−min_val"),
        ("mul(add(var, dy), const(-2.0))", "(x+dy)⋅(−2)"),
        ("mul(neg(var), neg(var))", "(−x)^[2]"),
        ("neg(mul(var, var))", "−x^[2]"),
        ("neg(add(var, const(-0.0)))", "−(x+(−0))"),
        ("mul(call(exp, var), call(exp, var))", "(e^[x])^[2]"),
        ("call(rsqrt, call(abs, call(floor, var)))", "[1]/[√[|⌊x⌋|]]"),
        ("call(fmax, const(1e-7), const(inf))", "fmax(1×10^[−7],∞)"),
        ("add(const(0.7071067811865476), const(0.044715))", "0.707106…+0.044715"),
        (
            "sel(is_nan(var), var, sel(ge(var, const(0.0)), dy, const(nan)))",
            "{x ifx is NaN; dy ifx≥0; NaN otherwise",
        ),
        ("neg(sel(ne(var, dy), var, dy))", "−t_1; t_1={x ifx≠dy; dy otherwise"),
    ],
)
def test_a_term_reads_as_it_is_computed(text, expected):
    assert read(render_term(term(text), lhs="g(x)")) == f"g(x)={expected}"


def test_no_two_primitives_look_alike():
    def use(row):
        node = apply(row.name, *(VAR, 2.0)[: row.arity])
        return apply("sel", node, 1.0, 0.0) if row.kind is Kind.CONDITION else node

    shown = [read(render_term(use(row))) for row in PRIMITIVES.values() if row.name != "sel"]
    assert len(set(shown)) == len(shown)


def test_a_long_subterm_that_is_used_twice_is_written_once():
    long = "call(tanh, call(log1p, call(exp, var)))"
    shown = read(render_term(term(f"div({long}, add(var, {long}))")))
    assert shown == "f(x)=[t_1]/[x+t_1]; t_1=tanh(log1p(e^[x]))"


@pytest.mark.parametrize("step", ["add({}, var)", "div(var, {})", "call(exp, {})", "call(abs, {})"])
def test_the_deepest_term_and_its_derivative_stay_small(step):
    text = "var"
    for _ in range(198):
        text = step.format(text)
    for deep in (term(text), derivative(term(text))):
        assert len(render_term(deep)) < 30_000


def test_a_term_with_exponentially_many_paths_is_only_counted():
    shared = VAR
    for _ in range(2500):
        shared = apply("add", shared, apply("sin", shared))
    assert "5,000 operations" in read(render_term(shared))


def test_every_shipped_formula_term_and_gradient_is_typeset():
    for entry in load_catalog().entries:
        written = (gradient.mathematics for gradient in gradients_of(entry))
        for mathml in (render_formula(entry.formula), function_of(entry), *written):
            assert re.match(r"[\w′]+(\([\w,]+\))?(_\w)?[=≈]", read(mathml)), entry.id
        assert entry.grad_formula.keys() <= {gradient.input for gradient in gradients_of(entry)}
        for gradient in gradients_of(entry):
            assert "#" not in read(gradient.mathematics), entry.id


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("call(fma, a, b, gate)", "fma(a,b,gate)"),
        ("call(pow, neg(a), sub(b, const(1)))", "(−a)^[b−1]"),
        ("call(pow, call(pow, a, b), gate)", "(a^[b])^[gate]"),
        ("call(pow, a, div(a, b))", "pow(a,[a]/[b])"),
        ("call(atan2, b, a)", "atan2(b,a)"),
    ],
)
def test_a_call_shows_all_of_its_arguments(text, expected):
    assert read(render_term(parse(text, inputs=["a", "b", "gate"]).term)) == f"f(x)={expected}"


def test_a_let_keeps_its_name_and_is_written_once():
    entry = load_catalog().find("swiglu_clamped")
    first, *lines = read(function_of(entry)).split("; ")
    assert first == "f(gate,up)=g⋅s⋅(u+1)"
    assert "s=[1]/[1+e^[−(α⋅g)]]" in lines
    assert read(gradients_of(entry)[1].mathematics).startswith("d_up={dy⋅(g⋅s) if|up|≤limit")


def test_lets_may_name_a_condition_and_share_a_name():
    text = """let(c, gt(var, const(0)),
        add(let(s, call(sin, var), sel(c, s, var)), let(s, call(cos, var), mul(s, var))))"""
    shown = read(function_of(replace(load_catalog().find("relu"), op_expr=parse(text))))
    assert shown == "f(x)=t_1+s⋅x; s=cos(x); t_1={sin(x) ifx>0; x otherwise"


@pytest.mark.parametrize(
    ("op", "shown"),
    [("tanh", "f′(x)=1−(tanh(x))2"), ("neg", "f′(x)=−1"), ("relu", "f′(x)={0ifx≤01otherwise")],
)
def test_a_derivative_is_shown_without_dy(op, shown):
    (gradient,) = gradients_of(shipped().find(op))
    assert words(gradient.derivative).replace(" ", "") == shown


def test_an_entry_may_state_its_derivative_and_the_kernels_is_still_shown():
    (gradient,) = gradients_of(shipped().find("gelu"))
    assert read(gradient.derivative).startswith("f′(x)=Φ(x)+xφ(x)")
    assert "erf" in read(gradient.mathematics)


def test_a_condition_that_dy_settles_is_folded_and_one_on_a_parameter_is_not():
    derived = gradients_of(replace(shipped().find("xlogy"), grad_formula={}))[0].derivative
    assert "share={y ify is NaN; log(y) otherwise" in read(derived)
    gradient = parse("sel(eq(const(a), const(0)), dy, var)", {"a": 1.0}, allow_dy=True)
    (kept,) = gradients_of(replace(shipped().find("relu"), grad_expr=gradient))
    assert "ifa=0" in read(kept.derivative)


def test_e_names_no_variable():
    entry = replace(shipped().find("relu"), op_expr=parse("let(e, call(exp, var), add(e, var))"))
    assert read(function_of(entry)) == "f(x)=e^[x]+x"


def test_each_output_has_its_line():
    first, *lines = read(function_of(shipped().find("adamw"))).split("; ")
    assert first.startswith("output=")
    assert "new_m=m+(1−β_1)⋅(g−m)" in lines
