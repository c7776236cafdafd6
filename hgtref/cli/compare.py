"""`hgtref compare`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from hgtref.cli.console import escape_control_characters, print_note


def compare(
    reference: Path,
    tree: Path,
    /,
    *,
    list_branches: Annotated[bool, Parameter(name="--list")] = False,
) -> None:
    """Count the false negative and false positive branches of a tree.

    Parameters
    ----------
    reference
        A file with one tree. Its branches that the other tree lacks are missing: false negatives.
    tree
        A file with the other tree, or - for standard input.
    list_branches
        Also list the species on the smaller side of each such branch.
    """
    from hgtref.api import comparison
    from hgtref.io.newick import quote_label

    result = comparison.compare(reference, tree)
    for text in result.notes:
        print_note(text)
    print(f"{result.missing} missing, {result.extra} extra, {result.shared} shared")
    if list_branches:
        for kind, sides in ("missing", result.missing_branches), ("extra", result.extra_branches):
            for side in sides:
                print(escape_control_characters(f"{kind}\t{','.join(map(quote_label, side))}"))
