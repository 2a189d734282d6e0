"""The table of ops by frameworks, each framework's page, and each op's evidence."""

from collections.abc import Iterator
from dataclasses import dataclass

from opatlas.catalog.frameworks.registry import FRAMEWORKS, PYTORCH, Framework
from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DTYPES
from opatlas.records.frameworks import Difference, FrameworkResult
from opatlas.records.record import Example
from opatlas.site.layout import comparison_folder
from opatlas.site.page import Page
from opatlas.site.pages.cache import PageCache
from opatlas.site.pages.rendering import render
from opatlas.site.views.contents import Contents
from opatlas.site.views.framework_words import SLOTS, Column, Phrase, findings


@dataclass(frozen=True)
class Hazard:
    """One phrase that holds for an op's default spelling."""

    column: Column
    records: list[FrameworkResult]
    """Those of which it holds: forward first, and f32 before the narrow types."""
    difference: Difference | None
    """Of the first."""
    shared: Example | None
    """PyTorch's own result in that type, if the phrase holds for it at the very same input."""

    @property
    def slots(self) -> list[tuple[str, Kernel]]:
        return [(record.dtype, record.kernel) for record in self.records]


def frameworks_pages(contents: Contents) -> Iterator[Page]:
    """The table first."""
    members = {op: list(map(_members, contents.columns(op))) for op in contents.entries}
    table = contents.layout.frameworks()
    body = render("frameworks.html", contents, table, members=members, runs=_runs(contents))
    description = "What changes when a model moves from PyTorch to another framework, op by op."
    yield Page(table, "All frameworks", body, description, hide=("navigation", "toc"))
    for framework in FRAMEWORKS.values():
        folder = contents.layout.frameworks(framework.id)
        columns = [contents.column(op, framework) for op in contents.entries]
        body = render(
            "framework.html",
            contents,
            folder,
            framework=framework,
            columns=columns,
            hazards=_hazards(contents, columns),
            runs=_runs(contents)[framework],
        )
        description = f"Where {framework.name} was measured to differ from PyTorch in f32."
        yield Page(folder, framework.name, body, description)


def comparison_page(contents: Contents, entry: Entry, cache: PageCache) -> Page:
    folder = comparison_folder(entry.id)
    return Page(
        folder,
        f"{entry.name} in each framework",
        cache.body(folder, lambda: render("comparison.html", contents, folder, entry=entry)),
        description=f"{entry.title}: how the frameworks differ, with inputs that show it.",
        hide=("navigation", "toc"),
        listed=False,
        source=entry.path,
    )


def _members(column: Column) -> str:
    """For the page's script: for each dtype and kernel, the ranks of its phrases."""
    return " ".join(",".join(str(p.rank) for p in column.phrases(*slot)) for slot in SLOTS)


def _runs(contents: Contents) -> dict[Framework, list[str]]:
    runs: dict[Framework, set[str]] = {framework: set() for framework in FRAMEWORKS.values()}
    for record in contents.evidence.frameworks:
        if record.tier and (source := record.provenance):
            where = f"{source.toolchain} on {source.device}, {source.date}"
            runs[FRAMEWORKS[record.framework]].add(where)
    return {framework: sorted(found) for framework, found in runs.items()}


def _hazards(contents: Contents, columns: list[Column]) -> dict[Phrase, list[Hazard]]:
    """Worst first, and so are the ops under each."""
    hazards: dict[Phrase, list[Hazard]] = {phrase: [] for phrase in Phrase if phrase.is_hazard}
    for column in columns:
        defaults = [(r, findings(r)) for slot in SLOTS if (r := column.default(*slot))]
        for phrase, listed in hazards.items():
            if showing := [record for record, found in defaults if phrase in found]:
                shared = _shared(contents, showing[0], phrase)
                listed.append(Hazard(column, showing, findings(showing[0])[phrase], shared))
    return {phrase: sorted(listed, key=_urgency) for phrase, listed in hazards.items() if listed}


def _shared(contents: Contents, record: FrameworkResult, phrase: Phrase) -> Example | None:
    """A record keeps one input for each phrase, so of any other input nothing is known."""
    origin = contents.column(record.op, PYTORCH).default(record.dtype, record.kernel)
    if record.framework == PYTORCH.id or not origin:
        return None
    ours, theirs = findings(record)[phrase], findings(origin).get(phrase)
    where = {"input_bits", "d_output", "output", "place"}
    if ours and theirs:
        same = ours.example.model_dump(include=where) == theirs.example.model_dump(include=where)
        return theirs.example if same else None
    return None


def _urgency(hazard: Hazard) -> tuple[bool, bool, int, float]:
    record, difference = hazard.records[0], hazard.difference
    share = difference.inputs / record.inputs if difference and record.inputs else 1
    narrow = all(DTYPES[each.dtype].is_narrow for each in hazard.records)
    return bool(hazard.shared), narrow, SLOTS.index((record.dtype, record.kernel)), -share
