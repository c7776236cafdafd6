"""`hgtref verify`."""

import json
from typing import Annotated

from cyclopts import Parameter

from hgtref.cli.console import display_progress

CHECK_FAILED = 1


def verify(
    *ids: str,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    details: bool = False,
    thorough: bool = False,
    seed: int = 0,
    threads: Annotated[int | None, Parameter(alias="--jobs")] = None,
    scheduler: str | None = None,
) -> int:
    """Check the paper's statements.

    Parameters
    ----------
    ids
        The statements to check, such as def4, claim1, lemma3, prop2 or theorem1. Defaults to all.
    as_json
        Print a JSON list, with an entry for each statement.
    details
        Describe every check, and what refuted each false variant. This is the default when
        statements are named.
    thorough
        Use larger trees and more cases. This takes several minutes.
    seed
        The seed of all random cases.
    threads
        The number of processes. Defaults to one per core.
    scheduler
        The address of a Dask scheduler, whose workers then run the checks.
    """
    from hgtref.verify import Verdict, runner
    from hgtref.verify.report import format_report

    with display_progress() as progress:
        results = runner.verify(
            ids, seed=seed, thorough=thorough, jobs=threads, scheduler=scheduler, progress=progress
        )
    if as_json:
        print(json.dumps([result.as_json() for result in results], indent=2, ensure_ascii=False))
    else:
        print(format_report(results, details=details or bool(ids)))
    return CHECK_FAILED if any(result.verdict == Verdict.FAILS for result in results) else 0
