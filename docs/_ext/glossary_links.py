"""Link the first use of each glossary term, on the statement pages and the errata page."""

import re

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode

_TEXT_CONTAINERS = nodes.paragraph, nodes.emphasis, nodes.strong


def link_terms(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if not docname.startswith(("statements/", "errata")) or docname == "statements/index":
        return
    objects = app.env.domains.standard_domain.objects
    targets = {name.lower(): target for (kind, name), target in objects.items() if kind == "term"}
    # Longer terms come first, so that "diluted copy" is not linked as "copy".
    plurals = {re.sub("y$", "ie", term) + "s": target for term, target in targets.items()}
    targets |= plurals
    spellings = (re.escape(term).replace(r"\ ", r"\s") for term in sorted(targets, key=len)[::-1])
    pattern = re.compile(rf"\b({'|'.join(spellings)})\b", re.IGNORECASE)

    linked_targets = set()
    for text_node in list(doctree.findall(nodes.Text)):
        parent = text_node.parent
        if not isinstance(parent, _TEXT_CONTAINERS) or _is_in_link(parent):
            continue
        replacement: list[nodes.Node] = []
        for index, text in enumerate(pattern.split(str(text_node))):
            target = targets[" ".join(text.lower().split())] if index % 2 else None
            node = nodes.Text(text)
            if target and target not in linked_targets:
                linked_targets.add(target)
                node = make_refnode(app.builder, docname, *target, node)
                node["classes"].append("glossary-link")
            replacement.append(node)
        position = next(index for index, child in enumerate(parent) if child is text_node)
        parent[position : position + 1] = replacement


def _is_in_link(node: nodes.Element | None) -> bool:
    while node is not None and not isinstance(node, nodes.reference | nodes.title):
        node = node.parent
    return node is not None


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", link_terms)
    return {"parallel_read_safe": True}
