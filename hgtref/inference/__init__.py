"""Species tree inference from gene trees: the default estimator, bootstrap and concordance."""
