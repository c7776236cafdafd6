"""Where the reference departs from the paper's text, or fixes a choice that the paper leaves open.

None of these is an error of the paper. Those are in `hgtref.verify.errata`.
"""

from collections.abc import Mapping

_MEDIAN = "The median of an even number of values is the lower one, and that of none is +∞."
_TIES = "Among tied pairs, the one with the smallest leaf labels is joined first."

DEVIATIONS: Mapping[str, tuple[str, ...]] = {
    "def4": (
        "A lineage can draw itself as donor, since C_x contains x. Such an event changes nothing.",
        "A transfer rate may be 0. The paper asks for λ(e) > 0, but Theorem 3 needs 0.",
    ),
    "def7": (
        "Pendant edges are never contracted, however short. The paper allows any edge of length "
        "at most ε, which would fuse a leaf with an internal node.",
    ),
    "claim1": (
        "The paper's proof says that donor and recipient cannot coincide, while Definition 4 lets "
        "them. The reference follows Definition 4, and does not count such an event as a transfer "
        "on the path. The bound holds under either convention.",
    ),
    "lemma1": (_MEDIAN,),
    "lemma2": (_TIES,),
    "lemma5": (_MEDIAN,),
    "prop3": (
        "The two trees must have no leaf in common, as in every state of Theorem 1. Definition 14 "
        "alone would allow a single leaf that is also in the other tree.",
    ),
    "theorem1": (
        "The proof needs a bounded donor rate on every edge, as well as a bounded recipient rate. "
        "Uniform donors give one (Claim 1), and other donor distributions need not. Theorem 2 "
        "depends only on the recipients.",
        "If no pair of roots has median distance 2, or a root has two such partners, the algorithm "
        "terminates early and returns its pruning.",
        _TIES,
    ),
    "theorem2": (
        'The "arbitrary leaf" of step 2(d) is the smallest label in any copy, and the search runs '
        "on the distorted gene trees.",
        _TIES,
    ),
}
"""The deviations of each statement that has any, by its id."""
