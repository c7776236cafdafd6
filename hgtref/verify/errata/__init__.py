"""Where the paper fails as printed: each error, its correction and an executable counterexample."""

from collections.abc import Mapping

from hgtref.verify.errata import contractions, distortions, impossibility, model
from hgtref.verify.errata.record import (
    Counterexample,
    Erratum,
    ExampleTree,
    Interpretation,
    Severity,
)

__all__ = ["ERRATA", "Counterexample", "Erratum", "ExampleTree", "Interpretation", "Severity"]

_DECLARED = [
    value
    for module in (model, distortions, contractions, impossibility)
    for value in vars(module).values()
    if isinstance(value, Erratum)
]

ERRATA: Mapping[str, Erratum] = {
    erratum.id: erratum for erratum in sorted(_DECLARED, key=lambda erratum: erratum.number)
}
"""Every erratum by its id, in order."""
