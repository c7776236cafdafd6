"""The taxa that NEXUS blocks declare, and the resolution of leaf labels against them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from hgtref.io.names import normalize_name
from hgtref.io.nexus_commands import Command, NexusText

_MATRIX_BLOCKS = "data", "characters", "unaligned", "distances"
_ROW_LABEL = re.compile(r"""\s*+(?:'((?:[^'\r\n]++|'')*+)'|(\S++))""")
_STATE_SET = r"\([^)]*+\)|\{[^}]*+\}"


@dataclass
class Block:
    """A block's name in lower case, and its commands by name, apart from its trees."""

    name: str
    text: NexusText
    commands: dict[bytes, Command] = field(default_factory=dict)

    def list_arguments(self, command_name: bytes) -> list[str]:
        """Return the unquoted arguments of a command: none if the block lacks it."""
        command = self.commands.get(command_name)
        return self.text.list_words(command.start, command.stop) if command else []

    def parse_options(self, command_name: bytes) -> dict[str, str]:
        """Return a command's `KEY=value` options, with `yes` for a bare key, in lower case."""
        words = [*(word.casefold() for word in self.list_arguments(command_name)), "", ""]
        return {
            word: words[index + 2] if words[index + 1] == "=" else "yes"
            for index, word in enumerate(words[:-2])
            if "=" not in (word, words[index - 1])
        }

    def declares_taxa(self) -> bool:
        """Return True for a TAXA or DATA block, or another matrix block with NEWTAXA."""
        if self.name in _MATRIX_BLOCKS:
            return self.name == "data" or "newtaxa" in self.parse_options(b"dimensions")
        return self.name == "taxa"

    def list_taxa(self) -> list[str]:
        """Return the declared taxa in order: the TAXLABELS, or else the matrix's row labels."""
        if labels := [word for word in self.list_arguments(b"taxlabels") if word != ","]:
            return labels
        if (matrix := self.commands.get(b"matrix")) is None:
            return []
        rows = self.text.masked[matrix.start : matrix.stop].decode(errors="replace")
        options = self.parse_options(b"format") | self.parse_options(b"dimensions")
        if "nolabels" in options or "transpose" in options or options.get("labels") == "no":
            return []
        character_count = options.get("nchar", "")
        matches: Iterable[re.Match[str] | None]
        if self.name == "unaligned":
            matches = map(_ROW_LABEL.match, rows.split(","))
        elif options.get("interleave", "no") != "no" or not character_count.isdecimal():
            matches = map(_ROW_LABEL.match, rows.splitlines())
        else:
            has_tokens = "tokens" in options or options.get("datatype") == "continuous"
            state = rf"{_STATE_SET}|\S++" if has_tokens else rf"{_STATE_SET}|\S"
            state_count = min(int(character_count), len(rows))
            row = re.compile(rf"{_ROW_LABEL.pattern}(?:\s*+(?:{state})){{0,{state_count}}}+")
            matches = row_matches = list(row.finditer(rows))
            if any(rows[match.end() : match.end() + 1].strip() for match in row_matches):
                problem = f"a row of this MATRIX does not have NCHAR={character_count} states"
                raise self.text.build_error(problem, matrix.start)
        labels = [match[2] or match[1].replace("''", "'") for match in matches if match]
        labels = list(dict.fromkeys(labels))
        if options.get("ntax", "").isdecimal() and len(labels) != int(options["ntax"]):
            problem = f"this MATRIX has {len(labels)} row labels, but NTAX={options['ntax']}"
            raise self.text.build_error(problem, matrix.start)
        return labels


def fold_name(name: str) -> str:
    """Return the key under which NEXUS compares names, which ignores case."""
    return normalize_name(name).casefold()


class NameTable:
    """A lookup that prefers an exact spelling, and otherwise ignores case."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._exact = {normalize_name(key): value for key, value in pairs}
        self._folded = {key.casefold(): value for key, value in reversed(self._exact.items())}

    def get(self, key: str) -> str | None:
        """Return the value of `key`, or None."""
        key = normalize_name(key)
        return self._exact.get(key) or self._folded.get(key.casefold())


def resolve_labels(
    labels: Sequence[str], translation: Mapping[str, str], taxa: Sequence[str]
) -> list[str | None]:
    """Return the taxon of each leaf label, or None if it is undeclared.

    A label is a TRANSLATE key, else a taxon's name, else a taxon's number, as Maddison et al.
    specify (Systematic Biology 46, 1997). Without declared `taxa`, a label declares its own taxon,
    unless it is a number that a TRANSLATE table lacks.
    """
    keys = NameTable(translation.items())
    declared = NameTable((name, name) for name in taxa or translation.values())
    taxon_by_number = {str(number): name for number, name in enumerate(taxa, 1)}
    first_spellings: dict[str, str] = {}

    def resolve_label(label: str) -> str | None:
        label = keys.get(label) or label
        if name := declared.get(label):
            return name
        if taxa:
            return taxon_by_number.get(label.lstrip("0"))
        if translation and label.isdecimal():
            return None
        return first_spellings.setdefault(fold_name(label), label)

    return [resolve_label(label) for label in labels]
