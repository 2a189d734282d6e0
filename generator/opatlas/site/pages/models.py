"""The list of models, and each family's page."""

from collections.abc import Iterator

from opatlas.records.frameworks import COMPARED_DTYPES
from opatlas.site.page import Page
from opatlas.site.pages.rendering import render
from opatlas.site.views import models
from opatlas.site.views.contents import Contents


def models_pages(contents: Contents) -> Iterator[Page]:
    """The list first, and nothing if there are no models."""
    if not contents.families:
        return
    folder = contents.layout.models()
    description = "The ops of each family of models, where it uses them, and their kernels."
    body = render("models.html", contents, folder)
    yield Page(folder, "All models", body, description, hide=("toc",))
    for family in contents.families:
        folder = contents.layout.models(family.id)
        body = render(
            "model.html",
            contents,
            folder,
            family=family,
            view=models,
            dtypes=[dtype.name for dtype in COMPARED_DTYPES],
            built=[contents.entries[op] for op in family.ops if op in contents.entries],
        )
        keywords = (family.id, *family.aliases)
        yield Page(folder, family.name, body, family.summary, keywords=keywords, source=family.path)
