"""Input and output: Newick, NEXUS, tree samples, species maps, tables and library adapters."""
