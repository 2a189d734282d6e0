"""An audit's findings and notes in words."""

from collections.abc import Iterator, Sequence

from opatlas.grouping import grouped
from opatlas.records.findings import (
    Call,
    Cause,
    Finding,
    LengthPattern,
    Note,
    Pattern,
    Remark,
    Span,
    Symptom,
    Untried,
)
from opatlas.records.record import Example
from opatlas.records.report import ErrorUnit
from opatlas.words.layouts import layouts

UNITS = {ErrorUnit.RESULT: "ULP", ErrorUnit.ROW: "ULP of the row's largest magnitude"}
_FEW_LENGTHS = 2
_UNSAFE = "The kernel is unsafe with its output on an input, which the interface does not ask for"

# A sentence may name the item's `facts`, and these: `where`, its region; `call`; `reference`;
# `unit`; `shown`, its example; and `at`, `got` and `expected`, which are parts of the example.
_SENTENCES = {
    Symptom.LOSES_NAN: "The kernel turns NaN into a number, on {where}: {shown}.",
    Symptom.GIVES_NAN: (
        "The kernel gives NaN where {reference} gives a number, on {where}: {shown}."
    ),
    Symptom.HIDES_NAN: (
        "The kernel gives a number where {reference} gives NaN, on {where}: {shown}."
    ),
    Symptom.OVERFLOWS: (
        "The kernel overflows to infinity where {reference} does not, on {where}: {shown}."
    ),
    Symptom.WRONG_VALUES: "The kernel gives wrong values, on {where}: {shown}.",
    Symptom.WRONG_AT_NONFINITE: "The kernel is wrong at NaN or an infinity, on {where}: {shown}.",
    Symptom.LOSES_ACCURACY: "The kernel loses accuracy that PyTorch keeps, on {where}: {shown}.",
    Symptom.SYSTEMATIC_ERROR: "The kernel has a systematic error, on {where}: {shown}.",
    Symptom.FOLLOWS_OTHER_PARAMETER: (
        "The kernel's errors are small, but it follows another `{parameter}` bit for bit, on "
        "{where}: {shown}."
    ),
    Symptom.OVER_BUDGET: "The kernel is over the budget ({budget}), on {where}: {shown}.",
    Symptom.LOSES_SMALL_ROWS: (
        "The kernel has no digit right in rows that are smaller than the budget ({budget}), on "
        "{where}: {shown}. No budget accepts that."
    ),
    Symptom.LEAVES_RANGE: (
        "The kernel leaves the function's range, {low} to {high}, on {where}: {shown}."
    ),
    Symptom.FLUSHES: "The kernel takes subnormal numbers as zero, on {where}: {shown}.",
    Symptom.SHARED_OVERFLOW: (
        "The kernel overflows where the result need not, on {where}: {shown}."
    ),
    Symptom.SHARED_INACCURACY: (
        "The kernel is inaccurate on {where}, but so is PyTorch there: {shown}."
    ),
    Symptom.AS_NATIVE: (
        "The kernel departs from the f32 result on {where}, but is no worse than PyTorch's own "
        "{dtype} kernel. There it is up to {ulps:,.3g} {unit} from that result, and "
        "PyTorch's up to {native_ulps:,.3g}: {shown}; its {dtype} kernel gives {native}."
    ),
    Symptom.HONEST_ROUNDING: (
        "The kernel is less accurate than PyTorch on {where}, but that is honest rounding, as in "
        "a plain evaluation of the formula with sound library functions and serial sums: {shown}."
    ),
    Symptom.ROUNDS_OTHERWISE: "The kernel rounds otherwise than PyTorch, on {where}: {shown}.",
    Symptom.TRUE_VALUE: (
        "The kernel gives the true value, and PyTorch does not, on {where}: {shown}."
    ),
    Symptom.TRUE_LIMIT: (
        "The kernel gives the true limit, and PyTorch does not, on {where}: {shown}."
    ),
    Symptom.GRADIENT_AT_NAN: "At NaN the gradient is none of PyTorch's answers: {shown}.",
    Symptom.SIGNED_ZERO: "A zero has the other sign than PyTorch's on {where}: {shown}.",
    Symptom.VARIES: (
        "The result depends on the call on {where}, as it does with a scalar tail after a vector "
        "loop: {at} gives {expected}, but {got} {call}. All of these results were graded."
    ),
    Symptom.FOLLOWS_CONVENTION: (
        "PyTorch's versions differ in the gradient on {where}. The kernel follows the convention "
        "of PyTorch {versions}, and was judged by it: {convention}"
    ),
    Symptom.NEAREST_CONVENTION: (
        "PyTorch's versions differ in the gradient on {where}. The kernel is nearest the "
        "convention of PyTorch {versions}, and was judged by it: {convention}"
    ),
    Symptom.SKIPS: (
        "The kernel leaves elements unwritten: {call} it skipped {skipped}, the first at index "
        "{index} of {array} ({input})."
    ),
    Symptom.MISSING_OUTPUTS: "{file} has no output for {where}; the first is {input} ({bits}).",
    Symptom.TRESPASSES: "The kernel writes out of bounds: {reason}.",
    Symptom.READS_PAST_END: (
        "The kernel reads or writes past the end of an array: {call} {reason}."
    ),
    Symptom.FAILS_PLAIN: (
        "The kernel fails on the plainest call, with aligned pointers and whole blocks: "
        "{call} {reason}."
    ),
    Symptom.FAILS_EMPTY: "The kernel fails on an empty array: {call} {reason}.",
    Symptom.FAILS_LENGTH: (
        "The kernel fails on a length that is not a whole number of blocks: {call} {reason}."
    ),
    Symptom.FAILS_UNALIGNED: "The kernel fails on an unaligned pointer: {call} {reason}.",
    Symptom.FAILS_ODD_UNALIGNED: (
        "The kernel fails on an odd length with an unaligned pointer: {call} {reason}."
    ),
    Symptom.FAILS_LARGE: "The kernel fails on a large array: {call} {reason}.",
    Symptom.FAILS_ALIASED: "It fails: {call} {reason}.",
    Symptom.FAILS_ON_INPUTS: "The kernel fails on the inputs {first} to {last}: {reason}.",
    Symptom.DIFFERS_ALIASED: (
        "Called {call}, at index {index}, {at} gives {got}, but {expected} with an output of its "
        "own."
    ),
    Symptom.DOES_NOT_BUILD: "{file} does not build: {reason}",
    Symptom.DOES_NOT_LOAD: "{file} fails as it is built or loaded: {reason}.",
    Symptom.CHANGES_MODE: "The kernel makes its caller {mode}, and does not undo that: {proof}.",
    Symptom.LOADING_CHANGES_MODE: (
        "Loading this code made the process {mode}, as a library that was linked with "
        "-ffast-math may: {proof}. The kernel was run in that mode."
    ),
    Symptom.NO_RESULTS: "No call gave results, so none was graded.",
    Symptom.NO_ORACLE: (
        "Lost accuracy was not looked for: install opatlas's `verify` extra, for flint."
    ),
    Symptom.VALUES_ONLY: "A file of outputs shows values only: not lengths, alignment or bounds.",
    Symptom.WRONG_ON_LAYOUT: (
        "The function is silently wrong on {layout}: {at} gives {got}, but {expected} in a plain "
        "array. If it is never given such arrays, make it raise an error, or give --allow layout."
    ),
    Symptom.FAILS_ON_LAYOUT: "The function goes wrong on {layout}: {reason}.",
    Symptom.REFUSES_LAYOUT: "The function refuses {layout}: {reason}.",
    Symptom.REPEATS_RESULT: (
        "Given the same array again with new contents, the function does not follow them: {at} "
        "gives {got}, but {expected} in a new array."
    ),
    Symptom.OVERWRITES_RESULT: (
        "A later call overwrites the result of an earlier one: {at} gave {expected}, which then "
        "became {got}. Return a new array from each call."
    ),
    Symptom.WRONG_AT_OTHER_PARAMETER: (
        "The kernel takes `{parameter}`, and is wrong when that is {value:g}: {shown}."
    ),
    Symptom.FAILS_AT_PARAMETER: "The kernel fails when `{parameter}` is {value:g}: {reason}.",
    Symptom.REFUSES_PARAMETER: "The function refuses {parameter} = {value:g}: {reason}.",
}
# Each is added if the item has the fact that is its key.
_ADDITIONS = {
    "digits_of": "Those results have only the digits of {digits_of}.",
    "steps_in": "It rounds to {steps_in} after each step.",
    "one_step_in": "It rounds one value to {one_step_in} along the way.",
    "noise_of": "Its errors look like roundings to {noise_of} along the way.",
    "sums_in": "Its errors look like those of a sum that is kept in {sums_in}; keep it in f32.",
    "truncates_to": "It seems to truncate to {truncates_to} instead of rounding to nearest.",
    "factor": "Its results are {factor:.10g} times the right ones.",
    "mean_ulps": "On average they are off by {mean_ulps:+.2g} ULP, where roundings have mean 0.",
    "row_ulps": (
        "Each row is off in one direction, by about {row_ulps:.2g} ULP, as if a value that the row "
        "shares had been rounded too soon."
    ),
    "fitted": (
        "The results are those of {parameter} = {fitted:.7g}, and not of {stated:g}. If that is "
        "meant, give --param {parameter}={fitted:.7g}."
    ),
    "rounded": (
        "The results are those of {parameter} = {stated:g} in f64, but the op first rounds it to "
        "{rounded:.9g}. Let the kernel take `{parameter}` as an argument, and it gets that value."
    ),
    "installed": "The installed version has another: {installed}",
    "prototype": (
        "It was called as `{prototype}`; if that is not its prototype, give the right one with "
        "--call."
    ),
}
_CAUSES = {
    Cause.DEPENDS_ON_NEIGHBOURS: (
        "The result depends on the other values in the array, and not on its place."
    ),
    Cause.DIFFERENT_FUNCTION: (
        "It is off at ordinary inputs, and not by rounding: it is another function."
    ),
}
_YARDSTICKS = {
    "pytorch": "PyTorch gives",
    "exact": "the exact value is",
    "f64": "PyTorch in f64 gives",
    "definition": "the definition gives",
    "rounded": "the true value rounds to",
}
_MODES = {
    "flush": "flush subnormals to zero",
    "keep": "stop flushing subnormals",
    "rounding": "round in another direction",
}
_PATTERNS = {
    Pattern.POWERS_OF_TWO: "The lengths that fail are the powers of two.",
    Pattern.BUT_POWERS_OF_TWO: "The lengths that fail are all but the powers of two.",
    Pattern.MULTIPLES: "The lengths that fail are the multiples of {:,}.",
    Pattern.BUT_MULTIPLES: "The lengths that fail are all but the multiples of {:,}.",
    Pattern.ABOVE: "The lengths that fail are those above {:,}.",
    Pattern.BELOW: "The lengths that fail are those below {:,}.",
}
_UNTRIED = {
    Untried.LENGTHS: "lengths that are not whole blocks",
    Untried.ROW_COUNTS: "other numbers of rows",
    Untried.MOST_LENGTHS: "more than a few lengths",
    Untried.UNALIGNED: "unaligned pointers",
    Untried.FENCES: "reads past the end",
    Untried.ALIASING: "output == input",
    Untried.ALIASED_GRADIENT: "a gradient written over d_output",
    Untried.NULL_POINTERS: "null pointers",
    Untried.LARGE: "over 2^24 elements",
    Untried.HUGE: "over 2^31 elements (--large)",
    Untried.EVERY_F32: "every f32 value (--exhaustive)",
    Untried.OUTSIDE_RANGE: "inputs outside --range",
    Untried.PARAMETERS: "other values of the op's parameters",
    Untried.LAYOUTS: "other ranks, and strided or transposed arrays",
    Untried.RANKS: "other ranks",
    Untried.REPEATED_CALLS: "the same array twice, and whether a result survives the next call",
}


def message(item: Finding | Note) -> str:
    return " ".join(_sentences(item))


def untried(what: Untried) -> str:
    """It completes "Not tried: "."""
    return _UNTRIED[what]


def occasion(call: Call) -> str:
    """Such as `with n = 3`."""
    if not call.sizes:
        return "on another line"
    sizes = "with " + ", ".join(f"{name} = {size}" for name, size in call.sizes.items())
    if call.fenced:
        return f"{sizes} and the arrays at the end of a page"
    if call.alias:
        return "{} and {} == {}".format(sizes, *call.alias)
    if skewed := [f"{name} + {skew}" for name, skew in call.skews.items() if skew]:
        return f"{sizes} and unaligned pointers ({', '.join(skewed)})"
    return sizes


def _sentences(item: Finding | Note) -> Iterator[str]:
    facts, sentence = item.facts, _SENTENCES[item.symptom]
    if item.kind is Remark.ALIASING:
        yield f"{_UNSAFE}."
    yield sentence.format_map({**facts, **_parts(item)})
    if item.region and item.region.lengths:
        yield _pattern(item.region.lengths)
    if item.call and "{call}" not in sentence and "{reason}" not in sentence:
        yield f"It depends on the call, and first showed {occasion(item.call)}."
    if item.cause in _CAUSES:
        yield _CAUSES[item.cause]
    yield from (text.format_map(facts) for fact, text in _ADDITIONS.items() if fact in facts)
    for turn, variant in enumerate(item.variants):
        note = facts.get(f"variant {variant}")
        behaves = f"It {'also ' * bool(turn)}behaves as the variant `{variant}` does"
        yield f"{behaves}: {note}" if note else f"{behaves}."
    if item.kind is Remark.ALLOWED:
        yield f"--allow {facts['allowance']} accepts that."
    elif item.kind is Remark.OUT_OF_RANGE:
        yield "The budget accepts that."
    elif item.symptom is Symptom.FLUSHES:
        yield "If it is meant to flush subnormals, give --allow flush."


def _parts(item: Finding | Note) -> dict[str, str]:
    parts = {"where": _where(item), "call": occasion(item.call) if item.call else ""}
    parts["reference"] = (
        "the definition" if item.facts.get("against") == "definition" else "PyTorch"
    )
    parts["unit"] = UNITS[ErrorUnit.ROW if item.region and item.region.rows else ErrorUnit.RESULT]
    if "layouts" in item.facts:
        parts["layout"] = layouts(item.facts)
    if example := item.example:
        at = f"{example.at} {example.place}" if example.place else example.at
        parts |= {"at": at, "got": example.got, "expected": example.expected}
        parts["shown"] = _shown(example, item)
        if "mode" in item.facts:
            product = example.input.replace(",", " *")
            parts["mode"] = _MODES[str(item.facts["mode"])]
            parts["proof"] = f"afterwards {product} is {example.got} in f32, not {example.expected}"
    return parts


def _shown(example: Example, item: Finding | Note) -> str:
    """Its error is in ULP of the value itself, even in a row, since that is what a reader sees."""
    facts = item.facts
    against = str(facts.get("against", "pytorch"))
    text = example.model_copy(update={"ulps": None}).describe(_YARDSTICKS[against])
    if ulps := facts.get("own_ulps", example.ulps):
        gap = abs(float(example.got) - float(example.expected))
        size = f"{ulps:,.0f}" if 100 <= float(ulps) < 1e6 else f"{ulps:.3g}"
        text += f", {'an error' if against in ('exact', 'f64') else 'a difference'} of {size} ULP"
        text += f" ({gap:.3g})" if 0 < gap < float("inf") else ""
    if "pytorch" in facts:
        text += f"; PyTorch gives {facts['pytorch']}"
        text += f" ({facts['pytorch_ulps']:,.3g} ULP)" if "pytorch_ulps" in facts else ""
    if "strided" in facts:
        text += f" for a contiguous tensor, and {facts['strided']} for a strided one"
    return text + (f"; the row is [{facts['row']}]" if "row" in facts else "")


def _where(item: Finding | Note) -> str:
    """`41 of 900 inputs (x from -3.0 to -0.5)`"""
    if not (region := item.region):
        return f"{item.inputs or 0:,} inputs"
    places = [
        f"{name} {', and '.join(map(_span, spans))}"
        for name, spans in grouped(region.spans, lambda span: span.name).items()
    ]
    alike = grouped(region.rows, lambda kind: _lengths(region.rows[kind]))
    if len(alike) > _FEW_LENGTHS:
        every = sorted({cols for own in region.rows.values() for cols in own})
        alike = {_lengths(every): list(region.rows)}
    places += [f"`{'`, `'.join(kinds)}` ({lengths})" for lengths, kinds in alike.items()]
    count = f"{item.inputs or 0:,} of {region.of:,} inputs"
    if region.rows:
        return f"{count}, in rows of the kind{'s' * (len(region.rows) > 1)} {'; '.join(places)}"
    return f"{count} ({'; '.join(places)})" if places else count


def _span(span: Span) -> str:
    return f"= {span.low}" if span.low == span.high else f"from {span.low} to {span.high}"


def _lengths(lengths: Sequence[int]) -> str:
    if len(lengths) > _FEW_LENGTHS:
        return f"{len(lengths)} lengths from {lengths[0]:,} to {lengths[-1]:,}"
    return f"length{'s' * (len(lengths) > 1)} {' and '.join(f'{cols:,}' for cols in lengths)}"


def _pattern(lengths: LengthPattern) -> str:
    return _PATTERNS[lengths.pattern].format(lengths.number)
