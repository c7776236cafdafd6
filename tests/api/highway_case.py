"""A simulation with a known root and ages, and a highway from clade (a,b) to clade (i,j)."""

import csv
import re
from functools import cache

import hgtref

SPECIES = (
    "(((a:2,b:2):3,(c:3,d:3):2):5,"
    "(((e:1.5,f:1.5):3,(g:2.5,h:2.5):2):3,((i:2,j:2):3.5,(k:4,l:4):1.5):2):2.5);"
)
ROOT_SIDE = "a,b,c,d"
SUBSTITUTION_RATE = 0.05
TAXONOMY = {
    name: {"phylum": "West" if name < "e" else "East", "family": f"F{index // 2}"}
    for index, name in enumerate("abcdefghijkl")
}
SPECIAL_NAMES = {
    "a": "</script><img src=x onerror=alert(1)>",
    "b": "it's, (b):[1]",
    "c": "x|y & z",
    "d": "x_y_&_z",
    "e": "n1",
    "f": "=1+1",
    "g": "大腸菌",
    "h": "#7\x01",
}


@cache
def simulate_case():
    return hgtref.simulate(
        species=SPECIES,
        genes=200,
        rate=0.02,
        seed=1,
        highways=[("a,b", "i,j", 0.2)],
        substitution_rate=SUBSTITUTION_RATE,
    )


@cache
def infer_case():
    return hgtref.infer(simulate_case().genes, rooted=True, reconcile=True)


@cache
def infer_special_names():
    species_map = {name: SPECIAL_NAMES.get(name, name) for name in TAXONOMY}
    taxonomy = {species_map[name]: {"rank": f"<b>{name < 'e'}</b>"} for name in TAXONOMY}
    outgroup = [species_map[name] for name in "abcd"]
    genes = simulate_case().genes
    return hgtref.infer(genes, species_map=species_map, outgroup=outgroup, taxonomy=taxonomy)


def get_topologies():
    return re.sub(r":[^,);]+", "", simulate_case().genes_newick)


def read_table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def get_clades(result):
    """Return the species under each node id, from the node table."""
    clades = {row.node: {row.node} if row.species_count == 1 else set() for row in result.nodes}
    for row in reversed(result.nodes[1:]):
        clades[row.parent] |= clades[row.node]
    return clades
