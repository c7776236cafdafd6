"""The command line: one module for each command, imported only when that command runs.

This module imports little, so that Ctrl-C is handled from the start.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cyclopts import App

BAD_INPUT = 2
INTERRUPTED = 130
BROKEN_PIPE = 141

COMMANDS = {
    "infer": "Infer a species tree from gene trees.",
    "score": "Compute the support that gene trees give to a species tree.",
    "compare": "Count the false negative and false positive branches of a tree.",
    "simulate": "Simulate a species tree and gene trees with transfers.",
    "verify": "Check the paper's statements.",
    "oracle": "Serve the reference implementation over the port protocol.",
    "conform": "Check a port against the reference.",
}
ASTRAL_OPTIONS = {
    "-t": "use --threads for cores, or --branch-table for the quartet frequencies",
    "-T": "use --threads",
    "-u": "support is always given, and --branch-table adds the quartet frequencies",
    "-q": "use hgtref score TREE GENES",
    "-C": "use hgtref score TREE GENES",
    "-s": "use --seed for a seed",
    "--root": "use --outgroup",
}


def build_app() -> App:
    """Return the application. Command `name` is the function `name` of `hgtref.cli.name`."""
    from cyclopts import App, Parameter

    from hgtref import __version__

    app = App(
        name="hgtref",
        help="Species trees from gene trees under horizontal gene transfer.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for index, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"hgtref.cli.{name}:{name}", name=name, help=summary, sort_key=index)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status: the command's own, if it returns one."""
    try:
        _replace_closed_streams()
        return _run_command(arguments)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return BROKEN_PIPE
    except ImportError as error:  # how NumPy and Numba report Ctrl-C in a C extension's import
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            return INTERRUPTED
        raise
    finally:
        _discard_unwritable_output()


def _run_command(arguments: Sequence[str] | None) -> int:
    import io
    import warnings

    from cyclopts import CycloptsError, UnknownOptionError

    from hgtref.cli.console import log_as_notes, print_note
    from hgtref.errors import HgtrefError

    if arguments is None:
        arguments = sys.argv[1:]
        warnings.showwarning = lambda message, *_, **__: print_note(f"Warning: {message}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # As a path, an empty argument is the current directory. After `--` it belongs to a port.
    if "" in arguments[: [*arguments, "--"].index("--")]:
        print_note(
            f"hgtref: argument {arguments.index('') + 1} is empty: is a shell variable not set?"
        )
        return BAD_INPUT
    try:
        with log_as_notes():
            status = build_app()(arguments, exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError as error:  # already printed
        if isinstance(error, UnknownOptionError) and error.token.value in ASTRAL_OPTIONS:
            print_note(f"If that is from an ASTRAL command: {ASTRAL_OPTIONS[error.token.value]}.")
        return BAD_INPUT
    except BrokenPipeError:
        raise
    except (HgtrefError, OSError, MemoryError) as error:
        print_note(f"hgtref: {'out of memory' if isinstance(error, MemoryError) else error}")
        return BAD_INPUT
    return status or 0


def _replace_closed_streams() -> None:
    """Occupy each closed standard descriptor, so that no file is opened in its place.

    Standard input and output are opened in the wrong direction, so that using them is an error.
    """
    for name, mode, flags in (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode, encoding="utf-8"))


def _discard_unwritable_output() -> None:
    """Redirect a stream that cannot be flushed, so that Python does not retry when it exits."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
