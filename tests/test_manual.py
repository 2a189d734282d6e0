"""The manual's links lead somewhere, its guides stay short, and the first one works as printed."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import markdown
import pytest

from kernel_builds import ROOT
from scratch import run_opatlas

DOCS = ROOT / "docs"
GUIDES = ("taking-a-kernel.md", "auditing.md", "adding-an-op.md")


def links_and_anchors(page: Path) -> tuple[list[str], set[str]]:
    extensions = ["toc", "tables", "pymdownx.superfences"]
    html = markdown.markdown(page.read_text("utf-8"), extensions=extensions)
    return re.findall(r' (?:href|src)="(?!https:)(.*?)"', html), set(
        re.findall(r' id="(.*?)"', html)
    )


def test_every_link_into_the_manual_has_its_page_and_heading():
    pages = [*DOCS.glob("*.md"), ROOT / "README.md", ROOT / "CHANGELOG.md"]
    read = {page: links_and_anchors(page) for page in pages}
    links = [(page, page.parent, link) for page in pages for link in read[page][0]]
    for template in (ROOT / "generator/opatlas/site/templates").glob("*.html"):
        calls = re.findall(
            r'manual\("(.*?)"(?:, ".*?"(?:, "(#.*?)")?)?\)', template.read_text("utf-8")
        )
        links += [(template, DOCS, f"{name}.md{anchor}") for name, anchor in calls]

    broken = []
    for source, folder, link in links:
        name, _, anchor = link.partition("#")
        target = (folder / name).resolve() if name else source
        # The site has only what is under docs/.
        is_there = target.is_file() and (folder != DOCS or target.is_relative_to(DOCS))
        if not is_there or (anchor and anchor not in read[target][1]):
            broken.append(f"{source.name}: {link}")
    assert not broken


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_has_at_most_a_thousand_words(guide):
    words = [word for word in (DOCS / guide).read_text("utf-8").split() if re.search(r"\w", word)]
    assert len(words) <= 1000


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_kernels_that_the_guide_takes_print_what_it_says(tmp_path):
    guide = (DOCS / "taking-a-kernel.md").read_text("utf-8")
    commands, program, session = re.findall(r"```\w+\n(.*?)```", guide, re.DOTALL)
    for line in commands.splitlines():
        _, *arguments, _, name = shlex.split(line)
        (tmp_path / name).write_text(run_opatlas(*arguments)[1], "utf-8")
    (tmp_path / "main.c").write_text(program, "utf-8")
    script = " && ".join(re.findall(r"(?m)^\$ (.*)", session))
    printed = subprocess.check_output(script, shell=True, cwd=tmp_path, text=True)
    assert printed.strip() == session.splitlines()[-1]
