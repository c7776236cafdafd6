"""Every link of the built site, read from its files."""

from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest


class LinkParser(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.anchors, self.targets = {""}, []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name == "id":
                self.anchors.add(value)
            elif name in ("href", "src", "xlink:href"):
                self.targets.append((tag, urlsplit(value)))


@pytest.fixture(scope="module")
def pages(site):
    return {
        path: LinkParser(path) for path in site.rglob("*.html") if "_downloads" not in path.parts
    }


def test_internal_links_resolve_to_file_and_anchor(pages):
    broken_links, link_count = [], 0
    for path, links in pages.items():
        for _, url in links.targets:
            if url.scheme or url.netloc:
                continue
            link_count += 1
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            anchors = pages[target].anchors if target in pages else {""}
            if not target.is_file() or unquote(url.fragment) not in anchors:
                broken_links.append(f"{path.name}: {url.geturl()}")
    assert link_count > len(pages)
    assert broken_links == []


def test_external_urls_are_links_and_not_resources(pages):
    assert {tag for links in pages.values() for tag, url in links.targets if url.netloc} == {"a"}
