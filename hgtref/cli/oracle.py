"""`hgtref oracle`."""

import sys

from hgtref.cli.console import print_note


def oracle(*, fast: bool = False) -> None:
    """Serve the reference implementation over the port protocol.

    Reads one JSON request per line from standard input, and writes one reply line for each.
    `hgtref conform --spec` prints the directory that defines the protocol and the operations.

    Parameters
    ----------
    fast
        Serve the Numba port, hgtref.fast, instead of the reference.
    """
    from hgtref.conform import OPERATIONS, serve

    if sys.stdin.isatty():
        example = '{"pattern": "(a,b);", "tree": "((a,c),b);"}'
        print_note(
            f'Type one request per line: {{"id": 1, "op": "contains_diluted", "args": {example}}}'
        )
    if fast:
        from hgtref.conform import fast_port

        serve(fast_port)
    else:
        serve(OPERATIONS)
