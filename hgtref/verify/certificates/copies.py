"""Certificates of Claim 2, Lemma 4, and Propositions 2 and 4: exhaustive local cases."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, combinations_with_replacement, compress, product

from hgtref.paper.contractions.prop4_unrooted_copies import find_copy_at
from hgtref.paper.distortions import claim2_shared_paths as claim2
from hgtref.paper.distortions.def11_diluted_subtree import diluted_subtrees, is_diluted_subtree
from hgtref.paper.distortions.def13_three_ball import almost_three_balls
from hgtref.paper.distortions.prop2_finding_copies import (
    Match,
    Placement,
    join_placements,
    match_pattern,
)
from hgtref.paper.trees import Node, RootedTree, UnrootedTree, read_rooted, read_unrooted
from hgtref.verify.check import (
    CheckConfig,
    Outcome,
    certificate,
    change_constant,
    drop_hypothesis,
    remove_key_idea,
)
from hgtref.verify.methods.brute_force import ClusterBruteForce
from hgtref.verify.methods.dilution_cases import iter_regrafts, list_ball_shapes
from hgtref.verify.methods.enumeration import check_all_cases
from hgtref.verify.naive import find_copy_below, iter_doubly_diluted

type _DilutionRule = Callable[[RootedTree], Iterable[RootedTree]]

_DROP_TWO = change_constant(
    "A checkpoint may drop two great-grandchildren.", list_diluted=iter_doubly_diluted
)


def _iter_subsets[Item](items: Iterable[Item]) -> Iterator[set[Item]]:
    values = list(items)
    return (set(compress(values, mask)) for mask in product((True, False), repeat=len(values)))


def _iter_rooted_subtrees(tree: RootedTree) -> Iterator[RootedTree]:
    """Yield every connected subtree that contains the root."""
    node_sets = [[tree.root]]
    for node in tree.nodes[1:]:
        node_sets += [[*nodes, node] for nodes in node_sets if tree.parent[node] in nodes]
    return (tree.induced(tree.root, nodes) for nodes in node_sets)


@certificate(
    "claim2",
    conclusion="Any two diluted subtrees of a tree share a leaf under each child of the root.",
    false_variants=[_DROP_TWO],
)
def certify_shared_tips(_: CheckConfig, list_diluted: _DilutionRule = diluted_subtrees) -> Outcome:
    """Check that any two diluted subtrees of a 3-ball share a tip under each child of its root.

    This covers all 10 shapes of a 3-ball. The subtrees are those that `diluted_subtrees` lists, and
    those that `is_diluted_subtree` accepts among all subtrees that contain the root.
    """

    def iter_cases() -> Iterator[tuple[RootedTree, RootedTree, RootedTree]]:
        for ball in list_ball_shapes():
            accepted = (p for p in _iter_rooted_subtrees(ball) if is_diluted_subtree(p, ball))
            parts = dict.fromkeys([*list_diluted(ball), *accepted])
            yield from ((ball, *pair) for pair in combinations_with_replacement(parts, 2))

    return check_all_cases(iter_cases(), claim2.conclusion_holds, "every pair in every 3-ball")


def _list_extensions(ball: RootedTree, part: RootedTree) -> list[RootedTree]:
    """Return every rooted tree on tips of `ball` that restricts to `part`, polytomies included."""
    genes = [ball]
    for tip in sorted(ball.leaves - part.leaves):
        regrafts = (regraft for gene in genes for regraft in iter_regrafts(gene, tip))
        genes = list(dict.fromkeys(regrafts))
    return genes


@certificate(
    "lemma4",
    conclusion="In any rooted tree, all copies of diluted subtrees of one pattern have one root.",
    premises=["claim2"],
    false_variants=[_DROP_TWO],
)
def certify_unique_root(_: CheckConfig, list_diluted: _DilutionRule = diluted_subtrees) -> Outcome:
    """Check that the copies of a 3-ball have one root in every gene on its tips that has a copy.

    These genes are an almost 3-ball with the dropped tip absent, or attached at any edge or
    internal node, or above the root. This covers all 10 shapes of a 3-ball.
    """
    brute_force = ClusterBruteForce(list_diluted)

    def has_one_root(ball: RootedTree, gene: RootedTree) -> bool:
        return len({root for root, _ in brute_force.find_copies(ball, gene)}) == 1

    cases = (
        (ball, gene)
        for ball in list_ball_shapes()
        for part in list_diluted(ball)
        for gene in _list_extensions(ball, part)
    )
    return check_all_cases(cases, has_one_root, "every gene that displays an almost 3-ball")


def _join_nested_placements(
    first: Placement, second: Placement, gene: RootedTree
) -> Placement | None:
    dropped = first.dropped + second.dropped
    root = gene.mrca(first.root, second.root)
    return Placement(root, first.tips + second.tips, dropped) if dropped <= 1 else None


@certificate(
    "prop2",
    conclusion="For any pattern and rooted gene, the dynamic program finds a copy if and only if "
    "there is one, with a bounded number of MRCA queries per pattern node.",
    premises=["lemma4"],
    false_variants=[
        remove_key_idea(
            "Two siblings may be placed one above the other.", join=_join_nested_placements
        ),
        _DROP_TWO,
    ],
)
def certify_search_step(
    _: CheckConfig,
    join: Callable[[Placement, Placement, RootedTree], Placement | None] = join_placements,
    list_diluted: _DilutionRule = diluted_subtrees,
) -> Outcome:
    """Check that one step of the search tries exactly the almost 3-balls, with the right test.

    For every relative position of two gene nodes, `join_placements` returns their MRCA exactly if
    neither is above the other and at most one tip is dropped. For all 10 shapes of a 3-ball and
    every set of tips that have an image, `match_pattern` assembles exactly the almost 3-balls on
    those tips.
    """
    gene = read_rooted("((a,b),c,d);")
    first_tip, second_tip = Match("x", "x"), Match("y", "y")

    def is_join_correct(first: Node, second: Node, first_drops: int, second_drops: int) -> bool:
        joined = join(
            Placement(first, (first_tip,), first_drops),
            Placement(second, (second_tip,), second_drops),
            gene,
        )
        dropped = first_drops + second_drops
        if dropped > 1 or gene.cluster[first] & gene.cluster[second]:
            return joined is None
        expected = gene.mrca(first, second), (first_tip, second_tip), dropped
        return joined is not None and (joined.root, joined.tips, joined.dropped) == expected

    joins = check_all_cases(product(gene.nodes, gene.nodes, (0, 1), (0, 1)), is_join_correct, "")
    if joins.failure:
        return joins
    tip_sets = {ball: [part.leaves for part in list_diluted(ball)] for ball in list_ball_shapes()}

    def is_assembly_correct(ball: RootedTree, tips: set[str]) -> bool:
        placements = match_pattern(ball, ball.spanning(tips, ball.root)).balls
        actual = sorted(sorted(str(tip.root) for tip in each.tips) for each in placements)
        return (
            actual == sorted(sorted(leaves) for leaves in tip_sets[ball] if leaves <= tips)
            and all(each.root == ball.root for each in placements)
            and set(tip_sets[ball]) <= {part.leaves for part in almost_three_balls(ball, ball.root)}
        )

    cases = ((ball, tips) for ball in tip_sets for tips in _iter_subsets(sorted(ball.leaves)))
    scope = f"{joins.cases} pairs of placements, and every set of tips of every 3-ball"
    return check_all_cases(cases, is_assembly_correct, scope)


@certificate(
    "prop4",
    conclusion="For any pattern, unrooted gene and node, the search finds a copy rooted at that "
    "node if and only if there is one, with one run of Proposition 2 per neighbour.",
    premises=["lemma4", "prop2"],
    false_variants=[
        drop_hypothesis("A copy rooted below the queried node is accepted.", find=find_copy_below)
    ],
)
def certify_rooting_step(
    _: CheckConfig,
    find: Callable[[RootedTree, UnrootedTree, Node], RootedTree | None] = find_copy_at,
) -> Outcome:
    """Check that `find_copy_at` accepts two halves exactly if they are in different branches.

    This covers every placement of the two halves of a copy in the branches at a node of degree 3, 4
    or 5, and the cases in which one half is absent or the pattern is a single leaf.
    """

    def is_correct(pattern: RootedTree, gene: UnrootedTree, node: Node) -> bool:
        if not pattern.leaves <= gene.leaves:
            return find(pattern, gene, node) is None
        # A copy is rooted at the node if and only if the node is the MRCA in its own rooting.
        rooting = gene.rooted_at(node) if isinstance(node, int) else pattern
        expected = rooting.mrca(*pattern.leaves) == node
        copy = find(pattern, gene, node)
        return (
            (copy.root, copy.leaves) == (node, pattern.leaves) and expected
            if copy
            else not expected
        )

    def iter_cases() -> Iterator[tuple[RootedTree, UnrootedTree, Node]]:
        for degree in 3, 4, 5:
            branches = [f"(a{index},b{index})" for index in range(degree)]
            gene = read_unrooted(f"({','.join(branches)});")
            centre = gene.rooted.mrca("a1", "a2")
            labels = [*sorted(gene.leaves), "absent"]
            for first, second in combinations(labels, 2):
                yield read_rooted(f"({first},{second});"), gene, centre
            yield from ((RootedTree.of(a), gene, node) for a in labels for node in (centre, "a0"))

    return check_all_cases(iter_cases(), is_correct, "nodes of degree 3 to 5")
