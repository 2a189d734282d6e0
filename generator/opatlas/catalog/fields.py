"""The kinds of value in an entry: how each is read from text, and how editors are told of it."""

import keyword
import math
import re
import unicodedata
from dataclasses import MISSING, field
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
    WithJsonSchema,
)

from opatlas.catalog.problems import quoted
from opatlas.catalog.scope import Scope
from opatlas.errors import did_you_mean
from opatlas.expr.term import VAR
from opatlas.formats.dtypes import (
    BF16,
    E2M1,
    E4M3,
    E5M2,
    E8M0,
    F16,
    F32,
    FORMATS,
    I8,
    I16,
    I32,
    SPELLINGS,
    U4,
    U8,
    DType,
)

MAX_INPUTS = 6
MAX_BLOCK = 1024
MAX_NAME = 64
MAX_DRAWN = 64
MAX_CONVENTIONS = 8
STORED = {t.name: t for t in (F32, F16, BF16, E4M3, E5M2, I32, I16, I8, U8, E2M1, E8M0, U4)}
"""The dtypes that an array may have of its own. Only a block format has the last three."""
MAX_FORMULA = 4000
RESERVED = ("x", "torch", "F", "inf", "nan", "var", "dy")
_NOT_INPUTS = {
    **dict.fromkeys((*RESERVED[1:], *keyword.kwlist, "op_expr", "none"), "has a meaning already"),
    "var": "is what an entry without 'inputs' calls its input",
    "output": "is the array that a kernel writes",
    "n": "is the length of a kernel's arrays",
}

_ID = "[a-z][a-z0-9_]*"
_RELEASE = r"[0-9]{1,4}\.[0-9]{1,4}(?:\.[0-9]{1,4})?"
_PARAM = "[A-Za-z][A-Za-z0-9_]*"
_NUMBER = r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|inf|infinity|nan)"


def key(description: str, default: Any = MISSING, *, kw_only: bool = False, **options: Any) -> Any:
    """A field that is a key of the file. The options are those of pydantic's `Field`."""
    initial: Any = (
        {"default_factory": dict, "hash": False} if default == {} else {"default": default}
    )
    return field(**initial, kw_only=kw_only, metadata={"description": description, **options})


def read_text(value: object) -> str:
    if value is None or (isinstance(value, str) and not value.strip()):
        raise ValueError("is empty; fill it in")
    if not isinstance(value, str):
        found = "a list" if isinstance(value, list) else "a mapping"
        raise ValueError(f"must be text, and YAML reads this as {found}; put it in single quotes")
    return value


def _line(value: object) -> str:
    return unicodedata.normalize("NFC", " ".join(read_text(value).split()))


def _prose(value: object) -> str:
    return read_text(value).strip("\n").rstrip()


def _formula(value: object) -> str:
    if len(text := _prose(value)) > MAX_FORMULA:  # Longer ones take seconds to render.
        raise ValueError(f"is over the limit of {MAX_FORMULA:,} characters")
    return text


def read_number(value: object) -> float:
    if not isinstance(value, str):
        raise ValueError("must be a number")
    text = re.sub(r"\.(?=inf|nan)", "", value.strip().lower().replace("−", "-"))
    if not re.fullmatch(_NUMBER, text):
        hint = "with a decimal point, as in 0.5" if "," in text else "such as 0.5, -3 or 1e-3"
        raise ValueError(f"must be a number {hint}, not {quoted(value)}")
    if math.isinf(float(text)) and "inf" not in text:
        raise ValueError("is too large for f64; infinity is written inf")
    return float(text)


def _finite(value: object) -> float:
    number = read_number(value)
    if not abs(number) <= 1e300:
        raise ValueError("must be finite, to be drawn")
    return number


def _whole(limit: int) -> BeforeValidator:
    def read(value: object) -> int:
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,20}|0x[0-9a-fA-F]{1,16}", value):
            number = int(value, 16 if "x" in value else 10)
            if number <= limit:
                return number
        raise ValueError(f"must be a whole number from 0 to {limit}")

    return BeforeValidator(read)


def id_fault(text: str) -> str | None:
    """Why this cannot be an id, which starts C symbols and is a page's address."""
    if len(text) > MAX_NAME:
        return f"has more than {MAX_NAME} characters"
    if re.fullmatch(_ID, text):
        return None
    mended = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")
    example = f", as in '{mended}'" if re.fullmatch(_ID, mended) else ""
    return f"must start with a letter and have only a-z, 0-9 and _{example}"


def _id(value: object) -> str:
    if fault := id_fault(text := _line(value)):
        raise ValueError(fault)
    return text


def _param(name: str) -> str:
    if name in RESERVED or keyword.iskeyword(name):
        raise ValueError(
            "cannot name a parameter, as it has a meaning already; choose another name"
        )
    if name.isdigit():
        raise ValueError("cannot name a parameter; write decimals with a point, as in 0.5")
    if len(name) > MAX_NAME or not re.fullmatch(_PARAM, name):
        raise ValueError("cannot name a parameter; use ASCII letters, digits and _, as in alpha: 1")
    return name


def input_fault(name: str) -> str | None:
    why = "starts with d_, as the arrays of gradients do" if name.startswith("d_") else None
    if why := _NOT_INPUTS.get(name, why):
        return f"cannot name an input, as it {why}; choose another name"
    return id_fault(name)


def _input(value: object) -> str:
    if fault := input_fault(name := _line(value)):
        raise ValueError(f"({quoted(name)}) {fault}")
    return name


def _few(value: object) -> object:
    if isinstance(value, list) and not 1 <= len(value) <= MAX_INPUTS:
        raise ValueError(f"must list from 1 to {MAX_INPUTS} names, not {len(value)}")
    return value


def _an_input(value: object, info: ValidationInfo) -> str:
    assert isinstance(info.context, Scope)
    if (name := _an_operand(value, info)) in (*info.context.per_row, *info.context.per_group):
        raise ValueError("has no gradient: only 'inputs' and 'columns' have")
    return name


def _stored(value: object) -> DType:
    name = _line(value).lower().removeprefix("torch.")
    if (dtype := FORMATS.get(name) or SPELLINGS.get(name)) not in STORED.values():
        raise ValueError(f"must be one of {', '.join(STORED)}{did_you_mean(name, STORED)}")
    assert dtype
    return dtype


def _block(value: object) -> int | str:
    if value == "row":
        return "row"
    if isinstance(value, str) and re.fullmatch("[0-9]{1,4}", value):
        length = int(value)
        if 2 <= length <= MAX_BLOCK and length % 2 == 0:
            return length
    raise ValueError(f"must be an even number of elements from 2 to {MAX_BLOCK:,}, or row")


def _nibbles(value: object) -> object:
    if value not in ("pairs", "halves"):
        raise ValueError("must be pairs or halves")
    return value


def _formulas(value: object, info: ValidationInfo) -> dict[str, str]:
    assert isinstance(info.context, Scope)
    if isinstance(value, dict):
        formulas: dict[str, str] = _FORMULAS.validate_python(value, context=info.context)
        return formulas if info.context.inputs else dict(zip("x", formulas.values(), strict=False))
    first, *others = info.context.inputs or ("x",)
    if others:
        raise ValueError(f"must have a line for each input to show, as in '{first}: FORMULA'")
    return {first: _formula(value)}


def _shape(value: object) -> object:
    if value not in ("element", "row"):
        raise ValueError("must be element or row")
    return value


def _drawn_row(value: object) -> object:
    if not isinstance(value, list) or not 2 <= len(value) <= MAX_DRAWN:
        raise ValueError(f"must list from 2 to {MAX_DRAWN} numbers, as in [1, -2, 0.5]")
    return value


def _an_operand(value: object, info: ValidationInfo) -> str:
    assert isinstance(info.context, Scope)
    names = info.context.operands or (VAR.name,)
    if (name := _line(value)) not in names:
        raise ValueError(f"must be one of the op's inputs: {', '.join(names)}")
    return name


def _in_a_series(value: object, info: ValidationInfo) -> str:
    assert isinstance(info.context, Scope)
    return name if (name := _line(value)) in info.context.params else _an_operand(value, info)


def _plot_kind(value: object) -> object:
    if value not in ("curves", "map"):
        raise ValueError("must be curves or map")
    return value


def _url(value: object) -> str:
    text = read_text(value).strip()
    if not re.fullmatch(r"(?i)https?://[^\s\"\\]+", text) or not _host(text):
        raise ValueError("must be an address that starts with https:// or http://, without spaces")
    return text


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


def _language(value: object) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w+#.-]{0,39}", text := _line(value), re.ASCII):
        raise ValueError("must be one word, such as rust or c++")
    return text.lower()


def read_release(value: object) -> tuple[int, ...]:
    if not isinstance(value, str) or not re.fullmatch(_RELEASE, value.strip()):
        raise ValueError("must be a version of PyTorch, such as '2.14'")
    major, minor, *patch = map(int, value.split("."))
    return major, minor, *filter(None, patch)


def _interval(value: object) -> object:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError("must be two numbers, as in [-3, 3]")
    return value


def _ascending(ends: tuple[float, float]) -> tuple[float, float]:
    if not ends[0] < ends[1]:
        raise ValueError("must go from a lower number to a higher one")
    return ends


def string_schema(pattern: str | None = None) -> WithJsonSchema:
    return WithJsonSchema({"type": "string"} | ({"pattern": f"^{pattern}$"} if pattern else {}))


# An editor's YAML reader takes `name: 1.0` for a number before it applies the schema.
_AS_TEXT = WithJsonSchema({"type": ["string", "number", "boolean"]})
_AS_NUMBER = WithJsonSchema({"type": ["number", "string"], "pattern": f"^{_NUMBER}$"})

Line = Annotated[str, BeforeValidator(_line), _AS_TEXT]
Prose = Annotated[str, BeforeValidator(_prose), _AS_TEXT]
Formula = Annotated[str, BeforeValidator(_formula), _AS_TEXT]
Number = Annotated[float, BeforeValidator(read_number), _AS_NUMBER]
Coordinate = Annotated[float, BeforeValidator(_finite), _AS_NUMBER]
Pair = Annotated[tuple[Coordinate, Coordinate], BeforeValidator(_interval)]
Interval = Annotated[Pair, AfterValidator(_ascending)]
Bounds = Annotated[tuple[Number, Number], BeforeValidator(_interval), AfterValidator(_ascending)]
Year = Annotated[int, Field(ge=0, le=9999), _whole(9999)]
UInt32 = Annotated[int, Field(ge=0, le=2**32 - 1), _whole(2**32 - 1)]
Release = Annotated[
    tuple[int, ...],
    PlainValidator(read_release),
    WithJsonSchema({"type": ["string", "number"], "pattern": f"^{_RELEASE}$"}),
]
Id = Annotated[str, BeforeValidator(_id), string_schema(_ID)]
ParamName = Annotated[str, AfterValidator(_param), string_schema(_PARAM)]
Url = Annotated[str, BeforeValidator(_url), string_schema(r"https?://\S+")]
Language = Annotated[str, BeforeValidator(_language), string_schema()]
ONE_OR_EACH = WithJsonSchema(
    {"type": ["string", "object"], "additionalProperties": {"type": "string"}}
)
Name = Annotated[str, BeforeValidator(_line), string_schema(_ID)]
Stored = Annotated[DType, PlainValidator(_stored), WithJsonSchema({"enum": list(STORED)})]
BlockLength = Annotated[
    int | Literal["row"],
    PlainValidator(_block),
    WithJsonSchema({"type": ["integer", "string"], "maximum": MAX_BLOCK, "pattern": "^row$"}),
]
Nibbles = Annotated[Literal["pairs", "halves"], BeforeValidator(_nibbles)]
Inputs = Annotated[
    tuple[Annotated[str, BeforeValidator(_input), string_schema(_ID)], ...],
    BeforeValidator(_few),
    Field(json_schema_extra={"minItems": 1, "maxItems": MAX_INPUTS, "uniqueItems": True}),
]
InputName = Annotated[str, BeforeValidator(_an_input), string_schema()]
OperandName = Annotated[str, BeforeValidator(_an_operand), string_schema()]
SeriesName = Annotated[str, BeforeValidator(_in_a_series), string_schema()]
Shape = Annotated[Literal["element", "row"], BeforeValidator(_shape)]
DrawnRow = Annotated[tuple[Coordinate, ...], BeforeValidator(_drawn_row)]
PlotKind = Annotated[Literal["curves", "map"], BeforeValidator(_plot_kind)]
_FORMULAS = TypeAdapter(dict[InputName, Formula])
Formulas = Annotated[dict[str, str], PlainValidator(_formulas), ONE_OR_EACH]
Aliases = Annotated[tuple[Line, ...], AfterValidator(lambda names: tuple(dict.fromkeys(names)))]
BlockLine = Annotated[int | None, WithJsonSchema({})]
"""Of the `emitted` block, which may hold anything, an entry keeps only the line it starts on."""
