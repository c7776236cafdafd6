"""Errata of §2."""

from fractions import Fraction

from hgtref.paper.model.def03_gene_tree import is_gene_tree
from hgtref.paper.model.def04_transfer_process import Transfer, apply_transfers, total_weight
from hgtref.paper.trees import read_rooted
from hgtref.paper.trees.numbers import number_text
from hgtref.verify.errata.record import (
    UNCHECKED_SYMBOL,
    Counterexample,
    ExampleTree,
    Interpretation,
    Severity,
    erratum,
)


@erratum(
    "E4",
    "def4",
    Severity.TYPO,
    where="Definition 4, recipient locations",
    title="The density of recipients does not integrate to 1",
    problem="Λ(e)/Λ_tot, where Λ(e) = λ(e)·τ(e), is the probability of the whole edge e, but is "
    "given as the density at each point of it. That counts the edge's time twice.",
    correction="The density on e is λ(e)/Λ_tot.",
    note=UNCHECKED_SYMBOL,
)
def integrate_recipient_density() -> Counterexample:
    """Integrate both densities over a species tree."""
    species, rate = read_rooted("((a:0.5,b:0.5):1.5,c:2);"), Fraction(1)
    total, times = total_weight(species, rate), species.length.values()
    printed = sum(time * (rate * time / total) for time in times)
    adopted = sum(time * (rate / total) for time in times)
    return Counterexample(
        f"The species tree {species} with λ = 1 on every edge.",
        Interpretation(printed == 1, f"the density integrates to {number_text(printed)}"),
        Interpretation(adopted == 1, f"the density integrates to {number_text(adopted)}"),
        [ExampleTree("Species tree", species)],
        "As printed, each edge is weighted by the square of its time.",
    )


@erratum(
    "E5",
    "def3 def4",
    Severity.TYPO,
    where="Definition 4, against Definition 3",
    title="The process does not end in a gene tree",
    problem="A node whose children have all been transferred remains as a dead end, and the root "
    "can be left with one child. Definition 3 allows neither.",
    correction="The process gives a raw history. Its gene tree is the part that the leaves span.",
)
def transfer_both_children() -> Counterexample:
    """Transfer both leaves of a cherry, and test the outcome against Definition 3."""
    species = read_rooted("((a:1,b:1):1,c:2);")
    events = [
        Transfer(Fraction(5, 4), recipient=frozenset("a"), donor=frozenset("c")),
        Transfer(Fraction(3, 2), recipient=frozenset("b"), donor=frozenset("c")),
    ]
    history = apply_transfers(species, events)
    raw, gene = history.raw, history.gene_tree
    return Counterexample(
        f"In {species} a and then b receive a transfer from c.",
        Interpretation(is_gene_tree(raw, species), f"the outcome {raw} has a dead end"),
        Interpretation(is_gene_tree(gene, species), f"the gene tree is {gene}"),
        [
            ExampleTree("Species tree", species, events),
            ExampleTree("Raw outcome", raw),
            ExampleTree("Gene tree", gene),
        ],
        "The parent of a and b loses both children, and remains as a dead end.",
    )
