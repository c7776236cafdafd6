"""The likelihood of gene trees given a dated species tree."""
