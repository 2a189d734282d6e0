"""The Jinja environment of the page templates."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup

from opatlas.catalog.frameworks.registry import FRAMEWORKS
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Extent, Kernel
from opatlas.formats.dtypes import DTYPES
from opatlas.records.exact_error import WORKING_FLOOR, WORKING_RANGE
from opatlas.records.measurement import Flavour, Measurement
from opatlas.records.rows import WORKING_LENGTH
from opatlas.records.throughput import Peer
from opatlas.records.tiers import BRONZE, silver_ulps
from opatlas.site import layout, notation
from opatlas.site.formula import render_formula
from opatlas.site.plots import Figure
from opatlas.site.views import (
    definitions,
    framework_words,
    lost_digits,
    marks,
    provenance,
    row_tables,
    runs,
    speed,
    variants,
)
from opatlas.site.views.code import highlighted
from opatlas.site.views.contents import Contents
from opatlas.site.views.precise import Choice, use_of
from opatlas.site.views.prose import render_prose
from opatlas.site.views.reproduction import reproduction
from opatlas.site.views.special_values import special_tables
from opatlas.words import failures, numbers


@dataclass(frozen=True)
class Image:
    """A plot that has an address in the site."""

    path: str
    figure: Figure


def render(template: str, contents: Contents, folder: str, **values: object) -> str:
    links = layout.Links(contents.layout, folder)
    return _environment().get_template(template).render(contents=contents, to=links, **values)


def _trusted(make: Callable[..., str]) -> Callable[..., Markup]:
    """For a function that escapes its input. Cached, as all of an op's pages show its result."""
    return functools.lru_cache(256)(lambda *arguments: Markup(make(*arguments)))


def _one_line(value: object) -> object:
    # Entry text must not break a heading, which is recognised by standing on one line.
    return value.replace("\n", " ") if type(value) is str else value


@jinja2.pass_context
def _tooltip(context: Context, record: Measurement) -> str:
    return notation.tooltip(record, context["contents"].entries[record.op])


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("opatlas.site"),
        autoescape=True,
        finalize=_one_line,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        formula=_trusted(render_formula),
        function=definitions.function_of,
        gradients=definitions.gradients_of,
        prose=_trusted(render_prose),
        highlighted=highlighted,
        mark=marks.badge_of,
        place=marks.place_of,
        special_tables=special_tables,
        summarise=marks.summarise,
        square=marks.square,
        by_provenance=provenance.by_provenance,
        level_zero_runs=provenance.level_zero_runs,
        in_other_modules=provenance.in_other_modules,
        by_device=provenance.by_device,
        device_counts=provenance.device_counts,
        findings=framework_words.findings,
        slots=framework_words.slots_of,
        reproduction=reproduction,
        heading=runs.heading,
        apart=row_tables.apart,
        failing_rows=row_tables.failing_rows,
        kind_tables=row_tables.kind_tables,
        special_row_tables=row_tables.special_row_tables,
        brief_row=notation.brief_row,
        accuracy_in_words=variants.accuracy_in_words,
        departures_in_words=variants.departures_in_words,
        brief=notation.brief,
        commas=notation.count,
        counted=notation.counted,
        inputs=notation.inputs,
        opening=notation.opening,
        rate=notation.rate,
        ratio=notation.ratio,
        bar_length=speed.bar_length,
        reason=notation.reason,
        reference=notation.reference,
        rounded=notation.rounded,
        shortest=notation.shortest,
        size=notation.size,
        tooltip=_tooltip,
        ulp=numbers.ulp,
        bound=numbers.bound,
        as_share=lost_digits.as_share,
        digits_lost=lost_digits.digits_lost,
        lossy_stretches=lost_digits.lossy_stretches,
        working_range=lost_digits.working_range,
        value=notation.value,
    )
    environment.globals.update(
        BACKENDS=BACKENDS,
        BRONZE=BRONZE,
        DTYPES=DTYPES,
        FRAMEWORKS=FRAMEWORKS,
        SLOTS=framework_words.SLOTS,
        Choice=Choice,
        Extent=Extent,
        Flavour=Flavour,
        Kernel=Kernel,
        Mark=marks.Mark,
        Peer=Peer,
        Phrase=framework_words.Phrase,
        RunPlace=marks.RunPlace,
        ROW_KINDS=row_tables.KINDS,
        WORKING_FLOOR=WORKING_FLOOR,
        WORKING_LENGTH=WORKING_LENGTH,
        WORKING_RANGE=WORKING_RANGE,
        failures=failures,
        layout=layout,
        silver_ulps=silver_ulps,
        use_of=use_of,
    )
    return environment


def publish(files: dict[str, bytes], path: str, figure: Figure | None) -> Image | None:
    if figure is None:
        return None
    files[path] = figure.svg.encode()
    return Image(path, figure)
