"""The commands for someone who writes entries."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from opatlas.cli.options import CatalogOption, OpsArgument


def check(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Files, folders or ids. Default: the catalog."),
    ] = None,
    catalog: CatalogOption = None,
) -> None:
    """Report every problem in entries and models, as file:line:col: message."""
    from opatlas.catalog.check import check_files, files_to_check, is_model
    from opatlas.grouping import grouped
    from opatlas.records.cache import Cache
    from opatlas.records.saved import damaged_results

    paths = files_to_check(files or [], catalog)
    problems = check_files(paths, catalog, _formula_renderer())
    for problem in problems:
        print(problem)
    damaged = [
        message
        for folder, own in grouped(paths, lambda path: path.parent).items()
        if folder.name == "ops"
        for message in damaged_results(folder.parent, (path.stem for path in own), Cache.default())
    ]
    for message in damaged:
        print(message)
    errors = sum(not problem.is_warning for problem in problems) + len(damaged)
    models = sum(map(is_model, paths))
    entries = len(paths) - models
    read = [f"{entries} {'entry' if entries == 1 else 'entries'}"] * bool(entries or not models)
    read += [f"{models} model{'s' * (models != 1)}"] * bool(models)
    print(f"{', '.join(read)}, {errors or 'no'} problem{'s' * (errors != 1)}", file=sys.stderr)
    raise typer.Exit(1 if errors else 0)


def _formula_renderer() -> Callable[[str], str] | None:
    """None where the site's libraries are not installed."""
    try:
        import latex2mathml  # noqa: F401

        from opatlas.site.formula import render_formula
    except ImportError:
        return None
    return render_formula


def new(
    op: Annotated[str, typer.Argument(metavar="ID", help="The op's id: a-z, 0-9 and _.")],
    inputs: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="The names of two to six inputs. Default: one input."),
    ] = None,
    shape: Annotated[
        Literal["element", "row"],
        typer.Option(help="Whether a result depends on one element or on a whole row."),
    ] = "element",
    catalog: CatalogOption = None,
) -> None:
    """Write a commented entry to fill in."""
    from opatlas.catalog.problems import shown
    from opatlas.catalog.scaffold import new_entry

    names = [] if inputs is None else [name.strip() for name in inputs.split(",")]
    print(shown(new_entry(op, catalog, names, shape)))


def sync(
    ops: OpsArgument = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; fail if a block is out of date.")
    ] = False,
    catalog: CatalogOption = None,
) -> None:
    """Rewrite each entry's `emitted` block, and no other byte."""
    from opatlas.catalog.load import load_catalog, writable_catalog
    from opatlas.catalog.problems import Problem, shown
    from opatlas.catalog.yaml.emitted import with_block
    from opatlas.catalog.yaml.textfile import read_text_file
    from opatlas.files import KeptError, replace_unchanged
    from opatlas.listings import emitted_block

    entries = load_catalog(catalog if check else writable_catalog(catalog), ops).select(ops)
    # All are worked out before any is written, so that a refusal leaves every file as it was.
    files = {entry: read_text_file(entry.path) for entry in entries}
    contents = {entry: with_block(file, emitted_block(entry)) for entry, file in files.items()}
    outdated = {entry: content for entry, content in contents.items() if content is not None}
    rewritten = 0
    for entry, content in outdated.items():
        if check:
            state = "out of date" if entry.emitted_line else "missing"
            message = f"the emitted block is {state}; run `opatlas sync {entry.id}`"
            print(Problem(entry.path, entry.emitted_line or 1, 1, message))
            continue
        try:
            replace_unchanged(entry.path, files[entry].content, content)
        except KeptError as why:
            way_out = f"run `opatlas sync {entry.id}` when it may be written"
            print(f"{shown(entry.path)}: left as it is, since {why}; {way_out}", file=sys.stderr)
        else:
            rewritten += 1
            print(shown(entry.path))
    count, verb = (len(outdated), "out of date") if check else (rewritten, "rewritten")
    print(f"{count} of {len(entries)} {verb}", file=sys.stderr)
    raise typer.Exit(1 if rewritten < len(outdated) else 0)


def schema(catalog: CatalogOption = None) -> None:
    """Print the JSON Schema of an entry, which is the same for every catalog."""
    from opatlas.catalog.schema import entry_schema_text

    sys.stdout.write(entry_schema_text())
