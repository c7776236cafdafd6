"""The paper's statements, with their checks, certificates, false variants and errata.

>>> from hgtref.verify import STATEMENTS
>>> proposition = STATEMENTS["prop2"]
>>> proposition.label, proposition.uses, [erratum.id for erratum in proposition.errata]
('Proposition 2', ('def12', 'def13', 'lemma4'), ['E1'])
"""

from hgtref.verify.check import Check, Evidence, Outcome
from hgtref.verify.registry import STATEMENTS, Statement
from hgtref.verify.results import Result, Verdict
from hgtref.verify.runner import verify

__all__ = ["STATEMENTS", "Check", "Evidence", "Outcome", "Result", "Statement", "Verdict", "verify"]
