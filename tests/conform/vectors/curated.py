"""Curated vectors: the errata, corner cases and invalid input."""

CURATED_CASES = []
"""The operation, a note, and the arguments of each."""

THREE = "((a:1,b:1):1,c:2);"
FOUR = "((a:1,b:1):1,(c:1,d:1):1);"
FIVE = "(((a:1,b:1):1,c:2):1,(d:2,e:2):1);"
EIGHT = "(((a:1,b:1):1,(c:1,d:1):1):1,((e:1,f:1):1,(g:1,h:1):1):1);"
SEVEN = "((((((a,b),c),d),e),f),g);"


def add_case(ops, note, **args):
    CURATED_CASES.extend((op, note, args) for op in ops.split())


def parse_transfers(text):
    """Parse transfers such as `1.5 b<cd`: time, recipient and donor, with one-letter labels."""
    events = (event.replace("<", " ").split() for event in text.split(",") if event)
    return [{"time": float(t), "recipient": list(r), "donor": list(d)} for t, r, d in events]


def parse_twin_transfers(text):
    """Parse transfers in which each digit is a leaf of the twins of height 1."""
    return [
        event | {side: [f"t{digit}" for digit in event[side]] for side in ("recipient", "donor")}
        for event in parse_transfers(text)
    ]


def make_rates(**by_edge):
    return [{"edge": list(edge), "rate": rate} for edge, rate in by_edge.items()]


def make_distances(**by_pair):
    return [[*pair, value] for pair, value in by_pair.items()]


ROOTED_OPS = "contains_diluted diluted_root find_diluted"
TRANSFER_OPS = "raw_history apply_transfers"
SAMPLER_OPS = "sample_transfers sample_gene_trees"
MEASURED_OPS = "median_distances theorem2"
TOPOLOGY_OPS = "median_graph_distances cherries theorem1 median_tree quartet_tree"

# fmt: off

# The errata.
add_case(ROOTED_OPS, "E1: no great-grandchildren, so none is dropped.",
    pattern="(a,b);", tree="(a,b);")
add_case(ROOTED_OPS, "E1: the tree has another leaf.", pattern="(a,b);", tree="((a,c),b);")
add_case(ROOTED_OPS, "E1: a polytomy is not resolved.", pattern="((a,b),c);", tree="(a,b,c);")
add_case("unrooted_diluted_roots", "E2: two roots.", pattern="(a,b);", tree="((a,c),b,d);")
add_case("unrooted_diluted_roots", "E2: roots of different copies.",
    pattern="(((a,b),c),d);", tree="(((a,c),b),d,e);")
add_case("find_diluted_at", "E3: the only copy is rooted lower.",
    pattern="(a,b);", tree="((a,b),c,d);", node=["a", "c", "d"])
add_case(SAMPLER_OPS, "E4: edges of unequal length.",
    species="((a:0.5,b:0.5):1.5,c:2);", rate=0.75, edge_rates=[], count=1000, seed=1)
add_case(TRANSFER_OPS, "E5: a dead end, and a root with one living child.",
    species=THREE, transfers=parse_transfers("1.25 a<c, 1.5 b<c"), edge_rates=[])
add_case("prune", "E5: a dead end.", history="(():1,((a:1,b:1):1,c:2):1);")
add_case("is_conserved", "E6: a donor splits an edge that has no recipient.",
    species=EIGHT, transfers=parse_transfers("1.5 ef<ab"), node=list("abcd"))
add_case("truncation_clusters", "E7: a close pair does not admit the cluster above it.",
    distances=make_distances(ab=2, ac=6, bc=6), species=THREE, reach=4, epsilon=0)
add_case("truncation_clusters", "E7: a far pair does not exclude a cluster.",
    distances=make_distances(ab=2, ac=3.75, bc=4.25), species=THREE, reach=4.25, epsilon=0.25)
add_case("is_truncation", "E8: exact input.",
    forest=["(a,b);", "c;"], species=THREE, reach=3, epsilon=0)
add_case("is_truncation", "A clade just wider than D - 2ε may be in parts.",
    forest=["a;", "b;", "c;"], species=THREE, reach=2.75, epsilon=0.5)
add_case("is_truncation", "A clade as wide as D - 2ε must be whole.",
    forest=["a;", "b;", "c;"], species=THREE, reach=3, epsilon=0.5)
add_case("deep_distance", "E9: a leaf that moves deep into a high node's copy is too near.",
    species=EIGHT, first=list("abcd"), second=["h"], reach=3, epsilon=0, max_time=1,
    gene="((((a:0.5,h:0.5):0.5,b:1):1,(c:1,d:1):1):1,((e:1,f:1):1,g:2):1);")
add_case("couple", "E10: the raw outcomes differ, and the gene trees do not.",
    height=1, transfers=parse_twin_transfers("2.125 2<1, 2.25 1<3, 2.375 2<3, 2.5 5<4, 2.625 6<4"))
add_case("couple", "E10: an in-move does no harm.",
    height=1, transfers=parse_twin_transfers("2.125 1<3, 2.25 2<1, 2.375 5<7, 2.5 6<5"))
add_case("couple", "E10: every leaf has a recipient, but a lineage stays inside.",
    height=1, transfers=parse_twin_transfers("2.125 1<2, 2.25 2<3, 2.375 5<7, 2.5 6<8"))
add_case("theorem1 cherries", "E11: three species.", genes=["((a,b),c);"])
add_case("theorem1", "E11: the result is unrooted.", genes=["((a,b),(c,d));"])
add_case("is_pruning", "E14: leaves alone.",
    forest=["a;", "b;", "c;", "d;"], species="(a,b,(c,d));")

# Trees and numbers.
add_case("is_species_phylogeny", "An edge of length 0.", tree="((a:1,b:1):0,c:1);")
add_case("is_species_phylogeny", "A polytomy.", tree="(a:1,b:1,c:1);")
add_case("leaf_distances", "Exponents.", tree="(a:1e1,(b:2.5E-1,c:1.5e+1):0);")
add_case("leaf_distances", "Many digits.", tree="(a:1024.0009765625,b:0.0009765625);")
add_case("median_distances", "Many digits.", genes=["(a:1024,b:0.0009765625);"])
add_case("distort", "Many digits.", gene="(a:1024,b:1024);", epsilon=2**-9)
add_case("prune", "Many digits.", history="((a:1024):0.0009765625,b:1);")
add_case("prune", "One leaf is left.", history="((a:1,():1):1,(():1,():2):1);")
add_case("leafsomorphic", "A root with one child counts.", first="((a,b));", second="(a,b);")
add_case("leafsomorphic", "Any other node with one child does not.",
    first="((a),b);", second="(b,a);")
add_case("leafsomorphic", "The same shape with other label positions.",
    first="((a,b),c);", second="((a,c),b);")
add_case("leafsomorphic", "Other labels.", first="(a,b);", second="(a,c);")
add_case("leafsomorphic", "A leaf is its own root.", first="(a);", second="a;")
add_case(TRANSFER_OPS, "A transfer at the time of a speciation elsewhere.",
    species=FIVE, transfers=parse_transfers("2 d<c"), edge_rates=[])
add_case("raw_history", "A transfer within one edge.",
    species=THREE, transfers=parse_transfers("1.5 a<a"), edge_rates=[])
add_case(TRANSFER_OPS, "A transfer and its reverse.",
    species=THREE, transfers=parse_transfers("1.75 c<b, 1.5 b<c"), edge_rates=make_rates(b=2))
add_case("contract", "The root's two edges are one.", gene=FOUR, epsilon=1)
add_case("is_contraction", "The root's two edges are one.",
    observed="(a,b,c,d);", gene=FOUR, epsilon=1)
add_case("contract", "An edge of length 0.", gene="((a:1,b:1):0,c:1,d:1);", epsilon=0)
add_case("is_distortion", "Near distances, but another root.",
    observed="(a:1,(b:1,c:1):0);", gene="((a:1,b:1):0,c:1);", epsilon=1)

# Copies.
add_case(ROOTED_OPS, "A tiny copy.", pattern=SEVEN, tree="((e,f),g);")
add_case("is_diluted_subtree", "A tiny diluted subtree.", pattern=SEVEN, leaves=list("efg"))
add_case("is_diluted_subtree", "Two great-grandchildren are dropped.",
    pattern=EIGHT, leaves=list("abcefg"))
add_case(ROOTED_OPS, "Two great-grandchildren are dropped.",
    pattern=EIGHT, tree="(((a,b),c),((e,f),g));")
add_case(ROOTED_OPS, "A pattern of one leaf.", pattern="a;", tree="((a),b);")
add_case(ROOTED_OPS, "A polytomy contains a copy.", pattern="(a,b);", tree="(a,b,c);")
add_case("unrooted_diluted_roots", "A pattern of one leaf.", pattern="a;", tree="(a,b,c);")
add_case("unrooted_diluted_roots", "A star contains a cherry.",
    pattern="(c,d);", tree="(a,b,(c,d,e));")
add_case("is_conserved", "A transfer within one edge.",
    species=THREE, transfers=parse_transfers("1.5 a<a"), node=list("ab"))

# Ties and stalls.
add_case(MEASURED_OPS, "No gene has both.", genes=["(a:1,b:1);", "(c:1,d:1);"])
add_case("median_graph_distances", "Two leaves are one edge apart.", genes=["(a,b);", "(c,d);"])
add_case("cherries", "Two leaves are not a cherry.", genes=["(a,b);"])
add_case("theorem2", "A tie.", genes=[FOUR])
add_case("theorem2", "A star: after one join, there is no copy.", genes=["(a:1,b:1,c:1,d:1);"])
add_case("theorem1", "A star.", genes=["(a,b,c,d);"])
add_case("theorem1", "Evenly split genes.", genes=["(a,b,(c,d));", "(a,c,(b,d));"])
add_case("theorem1", "No pair has half of the genes.",
    genes=["(a,b,(c,d));", "(a,c,(b,d));", "(a,d,(b,c));"])
add_case("theorem1", "Most genes lack b, which comes between a and c.",
    genes=["((a,b),c,(d,e));", "(a,c,(d,e));", "(a,c,(d,e));"])
add_case("median_tree quartet_tree", "A polytomy is resolved by the rule on ties.",
    genes=["(a,(b,e),c,d);"])
add_case("quartet_tree", "A tie between pairs.", genes=["(b,(c,f),d);", "(a,d,(e,f));"])
add_case("quartet_tree", "A tie between pairs.", genes=["(b,d,(e,f));", "((a,e),b,c);"])
add_case("median_tree", "A tie between pairs.", genes=["((a,b),c,d);", "((a,f),c,d,e);"])
add_case("theorem1", "A median of 1 is not 2.", genes=["(a,c);", "((a,c),b,d);"])
add_case("build_truncation", "A tie.",
    distances=make_distances(ab=1, ac=1, bc=1), reach=1, epsilon=0)
add_case("build_truncation", "A tie, where t10 comes before t2.", reach=1, epsilon=0,
    distances=[["t1", "t2", 1], ["t1", "t10", 1], ["t2", "t10", 1]])
add_case("build_truncation", "An infinite distance.",
    distances=make_distances(ab=1, ac=None, bc=2), reach=2, epsilon=0)
add_case("twin_trees", "8 leaves.", height=1)
add_case("twin_trees", "64 leaves.", height=2)

add_case("is_edge_disjoint_pruning", "A leaf has no edge to share.",
    forest=["(a,b);", "a;"], species="(a,b,(c,d));")

# Deeper dilution.
add_case("is_deeper_diluted_subtree", "Each child loses a tip, which the paper's rule forbids.",
    pattern=EIGHT, leaves=list("abcefg"), depth=3)
add_case("is_deeper_diluted_subtree", "Half of the weight is not a majority.",
    pattern=EIGHT, leaves=list("acefgh"), depth=3)
add_case("deeper_diluted_root", "Each child loses a tip, which the paper's rule forbids.",
    pattern=EIGHT, tree="(((a,b),c),((e,f),g));", depth=3)
add_case("deeper_theorem2", "The paper's rule gives another result.", depth=4, genes=[
    "(((b:1,f:1):1,g:1):1,c:1,(d:1,e:1):1);",
    "(a:32,((((b:13,e:10):3,g:16):9,(c:14,d:15):11):3,f:21):6);",
])
add_case("deeper_theorem2", "The paper's rule gives another result.", depth=4, genes=[
    "(a:13,b:14,c:35,e:30);",
    "((a:8,c:9):23,(((b:9,d:8):6,e:14):5,f:20):11);",
    "((a:14,d:11):23,(((b:4,c:12):6,e:18):5,f:17):11);",
])
add_case("deeper_theorem2", "The paper's rule gives another result.", depth=4, genes=[
    "((a:1,f:1):1,b:1,((d:1,e:1):1,g:1):1);",
    "(((a:3,g:11):4,d:16):18,((c:8,f:12):6,(b:14,e:8):6):14);",
])
add_case("deeper_theorem2", "The heaviest copy decides the representative.", depth=5, genes=[
    "((c:23,(e:21,g:21):4):12,f:33);",
    "(((((a:11,(b:12,e:7):7):4,g:21):4,c:27):10,d:32):2,f:40);",
])
add_case("deeper_theorem2", "The heaviest copy decides the representative.", depth=5, genes=[
    "(((a:7,(e:10,g:6):5):7,(f:6,h:11):12):22,((b:15,d:16):3,c:21):21);",
    "(((a:8,(g:4,h:5):5):7,(c:5,f:9):12):22,((b:15,d:20):3,e:23):21);",
    "(((a:8,(g:2,h:4):5):7,(b:13,e:2):12):22,(c:19,(d:22,f:14):3):21);",
])
add_case("deeper_theorem2", "The heaviest copy decides the representative.", depth=5, genes=[
    "(((a:12,e:18):8,(c:9,f:3):13):11,(b:16,g:11):21);",
    "(((a:18,(d:6,e:3):5):8,(c:5,g:4):13):11,(b:6,f:6):21);",
    "(((a:4,c:6):13,(b:11,(d:9,e:12):5):8):11,(f:15,g:8):21);",
])
add_case("deeper_theorem2", "A gene votes through a partial copy.", depth=3, genes=[
    "((a:1,c:2,e:1):1,b:1);",
    "((a:8,b:12):1,c:40,d:39,e:36);",
])
add_case("deeper_theorem2", "A gene votes through a partial copy.", depth=4, genes=[
    "((a:9,d:13):1,b:1,c:39,e:43);",
    "((((a:6,b:8):13,e:16):16,c:35):6,d:38);",
])
add_case("deeper_theorem1", "The paper's rule gives another result.", depth=4, genes=[
    "(a,((b,c),d,(f,g)));",
    "(a,((b,c),(((d,e),f),g)));",
    "(a,(b,(((c,(d,f)),e),g)));",
])
add_case("deeper_theorem1", "The paper's rule gives another result.", depth=3, genes=[
    "(((a,f),(b,c,e),d),g);",
    "((((a,g),(d,e)),(b,c)),f);",
    "((((a,g),d),((b,c),e)),f);",
])
add_case("deeper_theorem1", "The paper's rule gives another result.", depth=5, genes=[
    "(a,(c,f),g);",
    "(((a,f),(((c,g),d),e)),b);",
    "(((a,g),((c,(d,f)),e)),b);",
])
add_case("deeper_theorem1", "Half of the weight is not a majority.", depth=5, genes=[
    "(((b,(f,k)),(((d,(h,j)),(e,g)),i)),c);",
    "((((b,i),f),(((d,(h,j)),(e,g)),k)),c);",
    "(((b,(f,i)),((((c,j),d),(e,g)),k)),h);",
])
add_case("deeper_theorem1", "Half of the weight is not a majority.", depth=5, genes=[
    "((((b,(f,j)),(c,d)),(e,(g,h))),i);",
    "(((((b,h),g),e),((d,i),(f,j))),c);",
    "(((((b,h),g),e),(c,(d,(f,j)))),i);",
])
add_case("deeper_theorem1", "Half of the weight is not a majority.", depth=4, genes=[
    "((((b,g),f),c),((d,h),e));",
    "(((b,(d,h)),e),(c,(f,g)));",
    "((((b,g),f),c),(d,(e,h)));",
])

# Samplers.
add_case(SAMPLER_OPS, "One edge has a high rate, and one has rate 0.",
    species=FOUR, rate=0.25, edge_rates=make_rates(a=2, cd=0), count=1000, seed=2)
add_case("sample_transfers", "Two species.",
    species="(a:2,b:2);", rate=0.5, edge_rates=[], count=2000, seed=3)

# Invalid input.
for text, note in {
    "": "No tree.",
    "(a,b": "Truncated text.",
    "((a,b);": "A bracket is not closed.",
    "(a,b));": "A bracket is not opened.",
    "(a,,b);": "An empty label.",
    "(a,());": "A dead end outside a history.",
    "(a,(b,a));": "A label twice.",
    "(a:x,b:1);": "A length that is not a number.",
    "(a:-1,b:1);": "A negative length.",
    "(a,b);(c,d);": "Two trees.",
}.items():
    add_case("splits", note, tree=text)
    add_case("contains_diluted", note, pattern="(a,b);", tree=text)
add_case("is_species_phylogeny leaf_distances", "A label twice.", tree="(a:1,a:1);")
add_case("leafsomorphic", "A label twice.", first="(a,b);", second="(a,a);")
add_case("leaf_distances", "A length is missing.", tree="(a:1,b);")
add_case("prune", "No leaves.", history="(():1,():1);")
add_case("prune", "A length is missing.", history="((a):1,b:1);")
for species, note in {
    "(a:1,b:2);": "Not ultrametric.",
    "(a:1,b:1,c:1);": "Not binary.",
    "((a:1,b:1):0,c:1);": "An edge of length 0.",
    "(a,b);": "No times.",
    "a;": "One species.",
}.items():
    add_case(TRANSFER_OPS, note, species=species, transfers=[], edge_rates=[])
for events, note in {
    "0.5 a<c": "The recipient does not exist yet.",
    "1.5 c<ab": "The donor no longer exists.",
    "1 a<c": "At the top of an edge.",
    "1 ab<c": "At the bottom of an edge.",
    "2 a<c": "At the present.",
    "1.5 ac<b": "No such edge.",
    "0.5 abc<c": "The root has no edge.",
    "1.5 a<c, 1.5 b<c": "Two events at one time.",
}.items():
    add_case(TRANSFER_OPS, note, species=THREE, transfers=parse_transfers(events), edge_rates=[])
add_case(TRANSFER_OPS, "A substitution rate of 0.",
    species=THREE, transfers=[], edge_rates=make_rates(a=0))
add_case(TRANSFER_OPS, "No such edge.", species=THREE, transfers=[], edge_rates=make_rates(ac=1))
add_case(TRANSFER_OPS, "An edge twice.",
    species=THREE, transfers=[], edge_rates=make_rates(ab=1, ba=2))
add_case("contract distort", "A negative ε.", gene=THREE, epsilon=-1)
add_case("contract distort", "No lengths.", gene="((a,b),c);", epsilon=1)
add_case("is_contraction is_distortion", "No lengths.",
    observed=THREE, gene="((a,b),c);", epsilon=1)
add_case(ROOTED_OPS + " unrooted_diluted_roots", "A pattern with a polytomy.",
    pattern="(a,b,c);", tree="(a,b,c);")
add_case(ROOTED_OPS, "A pattern with a node that has one child.", pattern="((a),b);", tree="(a,b);")
add_case("is_diluted_subtree", "No such leaf.", pattern="(a,b);", leaves=list("abc"))
add_case("find_diluted_at", "No such node.", pattern="(a,b);", tree="(a,b,(c,d));", node=list("ab"))
add_case("is_conserved", "No such node.", species=THREE, transfers=[], node=list("ac"))
add_case("deep_distance", "No such node.",
    species=THREE, first=list("ac"), second=["b"], gene=THREE, reach=1, epsilon=0, max_time=1)
add_case(f"{MEASURED_OPS} {TOPOLOGY_OPS}", "No genes.", genes=[])
add_case(f"{MEASURED_OPS} {TOPOLOGY_OPS}", "A label twice.", genes=[THREE, "(a:1,(b:1,a:1):1);"])
add_case(MEASURED_OPS, "A gene without lengths.", genes=[THREE, "((a,b),c);"])
add_case("is_truncation", "Not ultrametric.", forest=[], species="(a:1,b:2);", reach=1, epsilon=0)
add_case("build_truncation", "A pair is missing.",
    distances=make_distances(ab=1, ac=1), reach=1, epsilon=0)
add_case("build_truncation", "A pair twice.",
    distances=make_distances(ab=1, ba=1), reach=1, epsilon=0)
add_case("truncation_clusters", "Other labels.",
    distances=make_distances(ab=1), species=THREE, reach=1, epsilon=0)
add_case("is_pruning is_edge_disjoint_pruning", "A label twice in one tree.",
    forest=["(a,a);"], species="(a,b,c);")
add_case("twin_trees", "Height 0.", height=0)
add_case("couple", "A recipient that is not inside.",
    height=1, transfers=parse_twin_transfers("2.5 3<1"))
add_case("couple", "The edge above a swapped subtree.",
    height=1, transfers=parse_twin_transfers("1.5 12<34"))
add_case(SAMPLER_OPS, "A negative rate.", species=THREE, rate=-1, edge_rates=[], count=1, seed=0)
add_case(SAMPLER_OPS, "Not ultrametric.",
    species="(a:1,b:2);", rate=1, edge_rates=[], count=1, seed=0)
add_case("is_deeper_diluted_subtree", "Depth 0.", pattern="(a,b);", leaves=list("ab"), depth=0)
add_case("is_deeper_diluted_subtree", "No such leaf.", pattern="a;", leaves=["b"], depth=3)
DEEPER_SEARCH_OPS = "deeper_diluted_root deeper_unrooted_roots"
add_case(DEEPER_SEARCH_OPS, "Depth 0.", pattern="(a,b);", tree="(a,b);", depth=0)
add_case(DEEPER_SEARCH_OPS, "A pattern with a polytomy.", pattern="(a,b,c);", tree=THREE, depth=3)
add_case("deeper_theorem1 deeper_theorem2", "Depth 0.", genes=[THREE], depth=0)
add_case("deeper_theorem1 deeper_theorem2", "No genes.", genes=[], depth=3)

# fmt: on
