"""A page for each backend, with its dispatch kernel."""

from collections.abc import Iterator

from opatlas.emit.registry import BACKENDS, Backend
from opatlas.errors import OpatlasError
from opatlas.expr.signature import Kernel
from opatlas.expr.term import Apply
from opatlas.listings import Listing, dispatch_listing
from opatlas.site import layout
from opatlas.site.page import Page
from opatlas.site.pages.rendering import render
from opatlas.site.views.contents import Contents
from opatlas.site.views.provenance import runs_of
from opatlas.site.views.unrun import offer_dispatch


def backend_pages(contents: Contents, files: dict[str, bytes]) -> Iterator[Page]:
    body = render("backends.html", contents, layout.BACKENDS)
    yield Page(layout.BACKENDS, "All backends", body, hide=("toc",))
    for backend in BACKENDS.values():
        yield _backend_page(contents, backend, files)


def _backend_page(contents: Contents, backend: Backend, files: dict[str, bytes]) -> Page:
    folder, cells = layout.backend_folder(backend.id), contents.backend_cells(backend.id)
    source = assembly = binary = untranslated = None
    if backend.dispatch and contents.dispatch_ids:
        emitted = dispatch_listing(contents.catalog, backend, list(contents.entries.values()))
        source = offer_dispatch(emitted, backend, cells)
        files[f"{folder}/{source.filename}"] = source.source.encode()
    if source and backend.translate:
        try:
            module = backend.translate(emitted.source)
        except OpatlasError as error:
            untranslated = str(error)
        else:
            binary = "unary.spv"
            assembly = offer_dispatch(Listing("unary.spvasm", module.assembly), backend, cells)
            files[f"{folder}/{binary}"] = module.binary
            files[f"{folder}/{assembly.filename}"] = assembly.source.encode()
    body = render(
        "backend.html",
        contents,
        folder,
        backend=backend,
        cells=cells,
        precise=contents.backend_precise(backend.id),
        runs=runs_of(cells),
        source=source,
        binary=binary,
        assembly=assembly,
        untranslated=untranslated,
        dispatch={c.shown.op: c for c in cells if c.shown.kernel is Kernel.DISPATCH},
        one_call_variants={
            (number, variant.op_expr.term.primitive): contents.entries[op]
            for op, number in contents.dispatch_ids.items()
            for variant in contents.entries[op].variants
            if isinstance(variant.op_expr.term, Apply)
        },
    )
    return Page(folder, backend.name, body, backend.description, hide=("toc",))
