"""Feed damaged text to the readers: `NUMBA_BOUNDSCHECK=1 python -m tests.io.fuzzing COUNT`.

Set NUMBA_CACHE_DIR to an empty directory too, or code compiled without the checks is loaded.
"""

import random
import sys

from hgtref.errors import InputError
from hgtref.io.newick import format_newick, parse_newick, parse_tree_list
from hgtref.io.nexus import is_nexus, parse_nexus

SEEDS = [
    b"((a:0.1,'b ''c':1e-3)95/80:2[7],(\"d\",e f:NaN)[&prob=1,x=\"]\"]);\n#x\n(1,2)3;",
    b"#NEXUS\nbegin trees;translate 1 a,2 'b c';[x]tree t=[&U](1:1,2);tree * u=(2,1);end;",
    b"one: (a:-nan,b);\ntwo (a,b);",
    b"[&W 1/2](a,b)[0.5];[&w",
    b"#NEXUS begin data;dimensions nchar=2;matrix a AC b {AC}T;end;begin trees;tree t=(1,B);",
    b"",
]
FRAGMENTS = [bytes([byte]) for byte in b"(),:;[]'\"=&/#-+.eE019 aN\n\r\0\xff"] + [
    b"B=",
    b"[&W",
    b"9" * 30,
]


def mutate_seed(rng):
    text = bytearray(rng.choice(SEEDS))
    for _ in range(rng.randint(1, 5)):
        position = rng.randint(0, len(text))
        text[position : position + rng.choice([0, 0, 1, 1, 3, 999])] = rng.choice(
            [b"", rng.choice(FRAGMENTS)]
        )
    return bytes(text)


def is_accepted(text):
    try:
        blocks = list(parse_nexus(text)) if is_nexus(text) else [parse_tree_list(text)]
    except InputError as error:
        is_located = error.line and error.column
    else:
        for forest, *_ in blocks:
            assert parse_newick(format_newick(forest)).parent.tolist() == forest.parent.tolist()
        return True
    assert is_located
    return False


if __name__ == "__main__":
    rng, count = random.Random(0), int(sys.argv[1])
    accepted_count = 0
    for text in (mutate_seed(rng) for _ in range(count)):
        try:
            accepted_count += is_accepted(text)
        except Exception as error:
            error.add_note(repr(text))
            raise
    print(accepted_count, count - accepted_count)
