import math
import re
import sys
from collections.abc import Callable

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_builds import ROOT
from opatlas.expr.advice import form_of
from opatlas.expr.derivative import derivative
from opatlas.expr.lower import lower
from opatlas.expr.parse import TermError, parse
from opatlas.expr.primitives import PRIMITIVES, Kind
from opatlas.expr.term import DY, VAR, Apply, Const, Input, Term, postorder
from opatlas.formats.dtypes import F32

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def spell(term: Term) -> list[str]:
    if isinstance(term, Input):
        return [term.name]
    if isinstance(term, Const):
        return ["const", "(", term.param or repr(term.value), ")"]
    is_call = PRIMITIVES[term.primitive].kind is Kind.CALL
    head = ["call", "(", term.primitive, ","] if is_call else [term.primitive, "("]
    return [*head, *[token for arg in term.args for token in [*spell(arg), ","]][:-1], ")"]


def shape(text: str) -> str:
    return "".join(spell(parse(text).term))


def refusal(text: str, **params: float) -> TermError:
    with pytest.raises(TermError) as caught:
        parse(text, params)
    return caught.value


def test_a_fact_gives_its_name_and_its_term():
    parsed = parse("op_expr(bpd_relu,\n  sel(ge(var, const(0.0)), var, const(0.0))).\n")
    assert parsed.fact_name == "bpd_relu"
    assert "".join(spell(parsed.term)) == "sel(ge(var,const(0.0)),var,const(0.0))"
    assert parse("var").fact_name is None


@pytest.mark.parametrize(
    "text",
    [
        "mul(var, const(.5))",
        "mul(var, scalar(5e-1)).",
        "mul (var,const(+0.50))",
        "op_expr(half, mul(var, const(0.5)))",
        "% half (of it).\nmul(var, % the input\r\n\tconst(0.5)) % done",
        "mul(var,\xa0const(0.5))",
    ],
)
def test_clear_spellings_are_read(text):
    assert shape(text) == "mul(var,const(0.5))"


@pytest.mark.parametrize(
    ("text", "value"),
    [("-0", -0.0), ("- 0.0", -0.0), ("1.", 1.0), ("-inf", -math.inf), ("nan", math.nan)],
)
def test_special_constants(text, value):
    assert repr(parse(f"const({text})").term.value) == repr(value)


def test_a_parameter_keeps_its_name():
    term = parse("const(alpha)", {"alpha": 0.25}).term
    assert (term.value, term.param) == (0.25, "alpha")


def test_dy_is_read_where_it_is_allowed():
    assert parse("dy", allow_dy=True).term is DY


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("call(@expm, var)", "did you mean 'expm1'?"),
        ("@Add(var, var)", "did you mean 'add'?"),
        ("@max(0, x)", "call(fmax, a, b)"),
        ("@exp(var)", "call(exp, a)"),
        ("call(@add, var, var)", "add(a, b)"),
        ("neg(@x)", "the input is written var"),
        ("neg(@2)", "const(2)"),
        ("neg(@alpha)", "const(alpha)"),
        ("neg(@dy)", "only in grad_expr"),
        ("@add(var)", "2 arguments, not 1"),
        ("call(@fmax, var)", "2 arguments, not 1"),
        ("var @* var", "mul(a, b)"),
        ("var @+1", "add(a, b)"),
        ("const(@alpah)", "did you mean 'alpha'?"),
        ("const(-@alpha)", "neg(const(alpha))"),
        ("const(1@/6)", "div(a, b)"),
        ("const(0@,5)", "decimal point"),
        ("const(@−1)", "type a minus sign as -"),
        ("const(@1e999)", "const(inf)"),
        ("neg(neg(var)@ % open\n", "missing ')'"),
        ("op_expr(f, neg(var)@.", "missing ')'"),
        ("neg(var)@)", "closes nothing"),
        ("op_expr(@'a b', var).", "starts with its name"),
        ("op_expr(f, var). @op_expr(g, var).", "expected the end"),
        ("var @# note", "starts with %"),
        ("@", "expected a term"),
        ("@gt(var, var)", "is a condition"),
        ("mul(var, @gt(var, var))", "is a condition"),
        ("sel(is_nan(var), @is_nan(var), var)", "is a condition"),
        ("sel(@var, var, var)", "must be a condition"),
        ("call(@fma, var, var)", "call(fma, a, b, c)"),
        ("@pow(var, var)", "call(pow, a, b)"),
        ("let(@1, var, var)", "let(name, value, body)"),
        ("let(a, var@)", "the term that uses 'a'"),
        ("let(a, var, a@, a)", "')' to end let"),
        ("let(@var, const(1), var)", "is an input already"),
        ("let(@dy, var, var)", "has a meaning already"),
        ("let(@alpha, var, var)", "is a parameter already"),
        ("let(a, var, let(@a, var, a))", "outer let"),
        ("let(a, neg(@a), a)", "unknown name"),
        ("add(let(a, var, a), @a)", "unknown name"),
        ("let(half, var, neg(@hlaf))", "did you mean 'half'?"),
        ("let(a, var, const(@a))", "write a, without const"),
        ("let(c, gt(var, var), neg(@c))", "write sel(c, const(1), const(0))"),
        ("@let(c, gt(var, var), c)", "is a condition"),
    ],
)
def test_a_fault_is_placed_and_has_a_way_out(marked, message):
    error = refusal(marked.replace("@", ""), alpha=1.0)
    assert error.offset == marked.index("@")
    assert message in error.message


def test_every_fault_is_reported_and_none_twice():
    text = "sel(gte(var, var), call(tahn, var), x)"
    assert [offset for offset, _ in refusal(text).faults] == [4, 24, 36]


def nested(levels: int, opening: str = "call(sin, ") -> str:
    return opening * levels + "var" + ")" * levels


def balanced(nodes: int) -> str:
    if nodes < 3:
        return nested(nodes - 1)
    left = (nodes - 1) // 2
    return f"mul({balanced(left)}, {balanced(nodes - 1 - left)})"


def test_the_limit_on_levels():
    assert len(list(postorder(parse(f"op_expr(f, {nested(200)}).").term))) == 201
    assert "200 levels" in str(refusal(nested(201)))
    assert "200 levels" in str(refusal("neg(" * 250_000))


def test_the_limit_on_nodes():
    assert parse(balanced(5000)).term.primitive == "mul"
    assert "5,000 nodes" in str(refusal(balanced(5001)))


def chained(lets: int, value: str) -> str:
    """Each name stands for `value`, in which @ is the name before it."""
    links = (f"let(a{i + 1}, {value.replace('@', f'a{i}')}, " for i in range(lets))
    return f"let(a0, var, {''.join(links)}a{lets}{')' * (lets + 1)}"


def test_the_limits_count_a_name_as_its_value():
    assert len(lower(derivative(parse(chained(9, "mul(@, @)")).term), F32).steps) < 5000
    assert "written out, the term is over the limit of 5,000" in str(
        refusal(chained(99, "mul(@, @)"))
    )
    deep = nested(60).replace("var", "@")
    assert parse(chained(3, deep)).term.primitive == "sin"
    assert "written out, the term is over the limit of 200" in str(refusal(chained(4, deep)))
    assert "200 levels" in str(refusal("let(a, " * 100_000))


def test_a_function_s_name_can_name_an_input():
    term = parse("mul(cos, call(cos, sin))", inputs=["cos", "sin"]).term
    assert "".join(spell(term)) == "mul(cos,call(cos,sin))"


def lines_run(work: Callable[[], object]) -> int:
    count = 0

    def trace(frame, event, arg):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    "family",
    [
        nested,
        lambda n: balanced(5 * n),
        lambda n: nested(n, "div(call(tanh, var), "),
        lambda n: nested(n, "call(fmax, var, "),
        lambda n: nested(n, "sel(gt(var, const(0)), var, "),
    ],
    ids=["chain", "tree", "quotients", "maxima", "choices"],
)
def test_work_grows_in_step_with_the_term_and_its_derivative(family):
    small, large = (
        lines_run(lambda n=n: lower(derivative(parse(family(n)).term), F32)) for n in (45, 180)
    )
    assert large < 4.5 * small


def test_a_term_over_a_limit_is_not_read_to_its_end():
    small, large = (lines_run(lambda n=n: refusal("neg(" * n)) for n in (300, 30_000))
    assert large == pytest.approx(small, rel=0.05)


def applications(numbers: st.SearchStrategy[Term]) -> st.SearchStrategy[Term]:
    def of(*kinds: Kind) -> st.SearchStrategy[Term]:
        rows = st.sampled_from([row for row in PRIMITIVES.values() if row.kind in kinds])
        return st.builds(lambda r, *args: Apply(r.name, args[: r.arity]), rows, *[numbers] * 3)

    choices = st.builds(lambda *args: Apply("sel", args), of(Kind.CONDITION), numbers, numbers)
    return of(Kind.ARITHMETIC, Kind.CALL) | choices


terms = st.recursive(st.just(VAR) | st.floats().map(Const), applications, max_leaves=12)


@seeded
@given(terms, st.sampled_from(["", " ", "\n  ", "\t", " % a (comment).\n"]))
def test_a_term_that_is_written_out_reads_back(term, gap):
    assert spell(parse(gap.join(spell(term))).term) == spell(term)


@seeded
@given(terms, st.data())
def test_a_damaged_term_is_refused_in_range_or_is_well_typed(term, data):
    words = with_lets(term, data) if data.draw(st.booleans()) else spell(term)
    stray = st.sampled_from(
        ["", "(", ")", ",", ".", "-", "gt", "sel", "call", "let", "t0"]
    ) | st.text(max_size=3)
    words[data.draw(st.integers(0, len(words) - 1))] = data.draw(stray)
    text = " ".join(words)
    try:
        parsed = parse(text)
    except TermError as error:
        assert all(0 <= offset <= len(text) for offset, _ in error.faults)
        return
    steps = lower(parsed.term, F32).steps
    assert not steps[-1].is_condition
    for step in (step for step in steps if step.args):
        wanted = [step.op == "sel", False, False][: PRIMITIVES[step.op].arity]
        assert [steps[i].is_condition for i in step.args] == wanted


def with_lets(term: Term, data: st.DataObject) -> list[str]:
    """Some subterms are named, each by a let around the whole term."""
    words: dict[Term, list[str]] = {}
    lets: list[list[str]] = []
    for node in postorder(term):
        if isinstance(node, Apply):
            inner = tuple(Input(" ".join(words[arg])) for arg in node.args)
            words[node] = " ".join(spell(Apply(node.primitive, inner))).split()
        else:
            words[node] = spell(node)
        if data.draw(st.booleans()):
            name = f"t{len(lets)}"
            lets.append(["let", "(", name, ",", *words[node], ","])
            words[node] = [name]
    return [*(word for let in lets for word in let), *words[term], *")" * len(lets)]


@seeded
@given(terms, st.data())
def test_naming_subterms_changes_neither_the_program_nor_its_derivative(term, data):
    twice = Apply("mul", (term, Apply("sin", (term,))))
    named, plain = (parse(" ".join(words)).term for words in (with_lets(twice, data), spell(twice)))
    programs = [repr(lower([t, derivative(t)], F32)) for t in (named, plain)]
    assert programs[0] == programs[1]


@pytest.fixture(scope="module")
def manual() -> str:
    return (ROOT / "docs/term-language.md").read_text(encoding="utf-8")


def test_the_manual_states_each_primitive_as_the_table_has_it(manual):
    for name, primitive in PRIMITIVES.items():
        [row] = [line for line in manual.splitlines() if f"`{form_of(name)}`" in line]
        integer, rule = (cell.strip() for cell in row.split("|")[3:5])
        assert integer == ("yes" if primitive.integer else "no")
        assert primitive.rule in rule if primitive.kind is Kind.CAST else rule == primitive.rule


def test_the_idioms_in_the_manual_are_terms(manual):
    idioms = manual.partition("## Idioms")[2].partition("## Gradients")[0]
    texts = re.findall(r"`(\w+\(.*?)`", idioms)
    assert len([parse(text) for text in texts]) >= 6
