"""Write the input of SpeciesRax: a tree and a map for each family, and a file that lists them."""

import dendropy

SEARCH_OPTIONS = [
    *("--species-tree", "MiniNJ", "--strategy", "SKIP", "--rec-model", "UndatedDTL"),
    *("--per-family-rates", "--prune-species-tree", "--si-strategy", "HYBRID"),
    "--do-not-reconcile",
]
"""The settings of the example that comes with GeneRax."""


def prepare_speciesrax(executable, genes_path, directory):
    """Write the input into the new `directory`, and return the command and the path of its tree."""
    directory.mkdir()
    lines = ["[FAMILIES]"]
    for number, newick in enumerate(genes_path.read_text().split(";")[:-1]):
        # Leaves are read as node labels, because the copies of a gene repeat their species' name.
        tree = dendropy.Tree.get(
            data=newick + ";",
            schema="newick",
            preserve_underscores=True,
            suppress_leaf_node_taxa=True,
        )
        tree.resolve_polytomies()  # GeneRax reads only binary trees
        map_lines = []
        for index, node in enumerate(tree):
            if node.is_leaf():
                map_lines.append(f"g{index} {node.label}\n")
            node.label = f"g{index}" if node.is_leaf() else None
        tree_path, map_path = directory / f"{number}.nwk", directory / f"{number}.map"
        tree.write(
            path=tree_path, schema="newick", suppress_rooting=True, suppress_leaf_node_labels=False
        )
        map_path.write_text("".join(map_lines))
        lines += [f"- {number}", f"starting_gene_tree = {tree_path}", f"mapping = {map_path}"]
    families, prefix = directory / "families", directory / "output"
    families.write_text("\n".join(lines) + "\n")
    command = [executable, "--families", families, "--prefix", prefix, *SEARCH_OPTIONS]
    return command, prefix / "species_trees" / "inferred_species_tree.newick"
