"""The links of the README and docs/ lead somewhere."""

import re

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """Each relative link's file, and its anchor or ""."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(ROOT)}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken, "\n".join(broken)


def test_every_page_can_be_reached_from_the_readme():
    reached = PAGES[:1]
    for page in reached:
        reached.extend({target for target, _ in links(page) if target in PAGES} - set(reached))
    assert set(reached) == set(PAGES)


def test_the_pages_that_the_source_names_exist():
    named = {
        page
        for folder in ("src", "include", "python", "bench", "tests")
        for source in (ROOT / folder).rglob("*")
        if source.suffix in (".c", ".h", ".cu", ".py")
        for page in re.findall(r"docs/[\w/-]+\.md", source.read_text(errors="replace"))
    }
    assert "docs/trees.md" in named
    assert [page for page in named if not (ROOT / page).exists()] == []
