"""Read the trees of a NEXUS file.

Everything but the tree descriptions is masked with spaces, and the rest goes to the Newick scanner,
so that an error keeps its line and column and large files are read at the scanner's speed.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from hgtref._core.arrays import NO_INDEX
from hgtref.forest.labels import relabel_taxa
from hgtref.io.newick import ParsedTrees, mask_spans, scan_trees, unquote_label
from hgtref.io.nexus_commands import Command, NexusText, find_first_token
from hgtref.io.nexus_taxa import Block, fold_name, resolve_labels

_HEADER = b"#nexus"
_TREE_COMMANDS, _END_COMMANDS = (b"tree", b"utree"), (b"", b"end", b"endblock")
_TREE_SYNTAX = "in NEXUS, a tree needs the form TREE name = (...);"


def is_nexus(data: bytes) -> bool:
    """Return True if `data` starts with `#NEXUS`, after any white space and comments."""
    start = find_first_token(data)
    return data[start : start + len(_HEADER)].lower() == _HEADER


def parse_nexus(data: bytes, source: str | None = None, threads: int = 1) -> Iterator[ParsedTrees]:
    """Yield the trees of each TREES block, with their leaf labels resolved to taxa.

    Raises
    ------
    InputError
        For a syntax error, an undeclared taxon, or taxon numbers with several readings.
    """
    text = NexusText(data, source)
    taxon_blocks: list[Block] = []
    # Without LINK, trees refer to the taxa declared since the previous trees, or else to the same.
    default_blocks: list[Block] = []
    follows_trees = False
    for block, trees, starts_file in _iter_blocks(text):
        if starts_file:
            taxon_blocks, default_blocks = [], []
        if block.declares_taxa():
            taxon_blocks.append(block)
            default_blocks = [block] if follows_trees else [*default_blocks, block]
            follows_trees = False
        if trees:
            candidates = _find_linked_block(block, taxon_blocks) or default_blocks
            yield _parse_trees(block, trees, candidates, threads)
            follows_trees = True


def _iter_blocks(text: NexusText) -> Iterator[tuple[Block, list[Command], bool]]:
    """Yield each block, its TREE commands, and whether it is the first after `#NEXUS`."""
    block, trees, starts_file = Block("trees", text), list[Command](), False
    for command in text.iter_commands():
        if command.name in _TREE_COMMANDS:
            if command.equals == NO_INDEX or command.stop <= command.equals + 1:
                raise text.build_error(_TREE_SYNTAX, command.start)
            trees.append(command)
        elif command.name == b"begin":
            words = text.list_words(command.start, command.stop)
            if len(words) > 1:
                raise text.build_error("a ';' is missing after the block's name", command.start)
            yield block, trees, starts_file
            block, trees, starts_file = Block("".join(words).lower(), text), [], command.starts_file
        elif not command.name and text.masked.startswith(b"(", command.start):
            raise text.build_error(_TREE_SYNTAX, command.start)
        elif trees and command.name not in _END_COMMANDS and command.stop == len(text.data):
            raise text.build_error("the text ends in a command: is it truncated?", command.stop)
        else:
            block.commands[command.name] = command
    yield block, trees, starts_file


def _find_linked_block(block: Block, taxon_blocks: list[Block]) -> list[Block]:
    """Return the block that `LINK TAXA = title` names, in a list that is empty without a link."""
    title = block.parse_options(b"link").get("taxa")
    if title is None:
        return []
    for candidate in reversed(taxon_blocks):
        if fold_name(" ".join(candidate.list_arguments(b"title"))) == fold_name(title):
            return [candidate]
    problem = f"LINK names the TAXA block {title!r}, but no earlier block has that TITLE"
    raise block.text.build_error(problem, block.commands[b"link"].start)


def _parse_trees(
    block: Block, commands: list[Command], taxon_blocks: list[Block], threads: int
) -> ParsedTrees:
    text, start = block.text, commands[0].equals + 1
    # A gap keeps a line break after the semicolon, where the scanner can divide the text.
    gaps = (
        (a.stop + 1 + (text.data[a.stop + 1] in b"\r\n") - start, b.equals + 1 - start)
        for a, b in pairwise(commands)
    )
    newick = mask_spans(text.data[start : commands[-1].stop + 1], gaps)
    forest, weights, _ = scan_trees(newick, text.source, threads, within=(text.data, start))
    if len(forest) != len(commands):
        raise text.build_error("a TREE command does not hold exactly one tree", start)
    translation = _parse_translation(block)
    taxon_lists = [taxa for candidate in taxon_blocks if (taxa := candidate.list_taxa())] or [[]]
    readings = [resolve_labels(forest.names, translation, taxa) for taxa in taxon_lists]
    complete = {tuple(filter(None, names)) for names in readings if all(names)}
    if not complete:
        label = forest.names[readings[-1].index(None)]
        first_node = int((forest.taxon == forest.names.index(label)).argmax())
        command = commands[int(forest.start.searchsorted(first_node, "right")) - 1]
        token = re.compile(rb"[(,]\s*+'?(%s)'?\s*+[,):]" % re.escape(label.encode()))
        match = token.search(text.masked, command.equals, command.stop)
        declaration = "TAXLABELS or the DATA matrix" if taxon_lists[-1] else "TRANSLATE"
        problem = f"taxon {translation.get(label, label)} is not declared in {declaration}"
        raise text.build_error(problem, match.start(1) if match else command.start)
    if len(complete) > 1:
        problem = "several blocks declare taxa, in different orders: name one with LINK TAXA"
        raise text.build_error(problem, commands[0].start)
    titles = [
        " ".join(text.list_words(command.start, command.equals)).removeprefix("*").lstrip()
        for command in commands
    ]
    return ParsedTrees(relabel_taxa(forest, complete.pop()), weights, titles)


def _parse_translation(block: Block) -> dict[str, str]:
    if (command := block.commands.get(b"translate")) is None:
        return {}
    text, table, entry = block.text, dict[str, str](), list[str]()
    for token, position in [*text.iter_tokens(command.start, command.stop), (",", command.stop)]:
        if token != ",":
            entry.append(unquote_label(token))
        elif entry:
            if len(entry) != 2 or not entry[1].strip():
                problem = "each TRANSLATE entry needs a key, one name and a comma"
                raise text.build_error(problem, position)
            if table.setdefault(entry[0], entry[1]) != entry[1]:
                raise text.build_error(f"TRANSLATE gives {entry[0]} two names", position)
            entry = []
    return table
