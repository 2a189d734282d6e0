"""`opatlas export`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from opatlas.cli.options import BackendsOption, CatalogOption
from opatlas.errors import OpatlasError


def export(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new or empty folder, or an earlier export.")
    ],
    op: Annotated[
        list[str] | None, typer.Option("--op", metavar="OP", help="Only this op. Repeats.")
    ] = None,
    backend: BackendsOption = None,
    directory_urls: Annotated[
        bool, typer.Option(help="Whether links end in / or in /index.html.")
    ] = True,
    verify: Annotated[
        Literal["missing", "all"],
        typer.Option(help="Run the cells with no fresh record, or all that this machine can."),
    ] = "missing",
    catalog: CatalogOption = None,
) -> None:
    """Write the whole site as a plain Markdown project with its own mkdocs.yml."""
    from opatlas.catalog.load import load_catalog
    from opatlas.emit.registry import backend_named

    try:
        from opatlas.export import export_site

        loaded = load_catalog(catalog, only=op)
        backends = [backend_named(name) for name in backend or []] or None
        failures, kept = export_site(
            folder,
            loaded,
            loaded.select(op),
            backends,
            directory_urls=directory_urls,
            verify=verify,
        )
    except ModuleNotFoundError as error:
        raise OpatlasError(f"export needs {error.name}: install opatlas's `site` extra") from None
    for path in kept:
        print(
            f"{path}: no longer exported, and kept since it may have been edited", file=sys.stderr
        )
    print(*failures, f"wrote {folder / 'mkdocs.yml'} and its pages", sep="\n", file=sys.stderr)
    if failures:
        raise typer.Exit(1)
