"""Every tunable constant of the default estimator."""

from typing import NamedTuple


class Settings(NamedTuple):
    """Constants chosen on simulations. Ages are in mean species branch durations.

    Gene branch lengths and heights are in units of the gene's mean branch length.
    """

    # Gene trees as distributions
    zero_length_fraction: float = 0.0001
    """An internal gene branch that is no longer than this is contracted."""
    zero_length: float = 2.5e-6
    """So is one of at most this absolute length, the lower bound of tree inference programs,"""
    max_zero_length_fraction: float = 0.1
    """unless that is more than this relative length."""
    min_uncertainty: float = 0.025
    """A branch that is less uncertain than this gets no NNI alternatives."""
    min_split_probability: float = 0.008
    """A rooted split of less probability is left out of a gene's graph."""
    leaf_height_variance: float = 0.1
    """The variance of a leaf's height, in the contrasts that root a gene."""
    root_stem_offset: float = 0.2
    """The prior weight of a gene's root on a branch is its length plus this."""
    clock_prior_count: float = 2.0
    """Pseudo-observations of a unit contrast, in a gene's estimate of its clock variance."""
    clock_variance_scale: float = 2.0
    """That variance, over the square of the gene's mean absolute contrast."""
    paralog_exponent: float = 2.0
    """A node is a duplication with the fraction of shared species to this power."""
    max_shortcut_count: int = 6
    """The most duplications and polytomies that a lineage passes in one step."""
    min_shortcut_weight: float = 0.05
    """The least probability of such a step."""

    # The likelihood
    match_discount: float = 2.0
    """A speciation's factor is divided by 1 + this × the fraction of the gene's leaves in it,
    because large clades are explained by several overlapping components at once."""
    root_arrival_factor: float = 0.25
    """The factor of an arrival that completes the gene tree, relative to any other."""
    arrival_factor: float = 1.2
    """Arrivals on a lineage, relative to the mean field."""
    floor_duration: float = 0.05
    """Added to each species branch, so that no gene tree is impossible."""
    arrival_floor: float = 0.5
    """Arrivals during `floor_duration`, relative to departures."""
    max_arrival_weight: float = 1.0
    """The cap on one arrival's factor. Without it, runs of arrivals over-explain a caterpillar."""
    rearrangement_factor: float = 0.5
    """Departures that are no transfers, on each branch, over the square of the mean uncertainty of
    gene branches. They stand for rearrangements of adjacent branches, by ILS or by error."""
    rare_transfer_rate: float = 0.1
    """Below this rate, `match_discount` falls in proportion,"""
    pruning_exponent: float = 4.0
    """and the thresholds for splits and inside entries fall with this power."""
    max_ending_factor: float = 60.0
    """The cap on the factor of a departed clade's sibling, for shapes that Yule trees lack."""
    ending_weight: float = 0.9
    """The weight of the observed sibling and height of a transferred clade, against the null."""
    size_spread: float = 2.0
    """A lineage's size is a mixture of geometric distributions whose means differ by this ratio."""
    rare_size_weight: float = 0.02
    """The weight of the Yule distribution in that mixture."""
    height_offset: float = 0.3
    """A height `h` is observed as `log(h + height_offset)`."""
    height_weight: float = 0.7
    """The probability that a height reflects the node's age, rather than the null."""
    height_variance_factor: float = 1.3
    """Inflates the fitted variance of heights, because those of nested nodes are correlated."""
    height_bandwidth: float = 0.2
    """Of the kernel density estimate of the null distribution of observed heights."""
    min_height_density: float = 0.1
    """Added to that density."""
    min_multi_copy_fraction: float = 0.05
    """Copy numbers are evidence if at least this fraction of the families is multi-copy."""
    copy_number_weight: float = 1.0
    """The weight of their log-likelihood."""
    gain_ratio: float = 0.05
    """The rate at which a species without the gene gains it, relative to the duplication rate."""

    # Approximations of the sums
    segment_length: float = 0.6
    """Long branches are integrated in segments of this many expected transfers,"""
    segment_count: int = 4
    """up to this many segments from the present."""
    max_arrival_count: int = 6
    """The most arrivals on one lineage in one segment."""
    min_inside_weight: float = 2e-4
    """Inside entries are dropped below this,"""
    min_inside_fraction: float = 0.008
    """plus this fraction of the weight of the lineage."""
    min_outside_weight: float = 0.25
    """Outside entries are dropped below this."""
    min_baseline_fraction: float = 1.0
    """The least likelihood of a pruned tree at a new position, relative to the present one,"""
    frequent_baseline_fraction: float = 0.6
    """and its value from `rare_transfer_rate` on, where the likelihood varies more by position."""
    max_entry_count: int = 128
    """The most entries in a message of a single-copy gene."""
    block_leaf_count: int = 1500
    """The least number of gene tree leaves in a block, the unit of parallel work."""
    max_block_count: int = 48
    """Blocks are made larger so that there are about this many at most."""
    subsample_coverage: float = 48.0
    """Early passes use a subsample that has each species in at least this many genes."""
    error_subsample_leaf_count: int = 1500
    """The error model is fitted on about this many gene tree leaves,"""
    min_error_gene_count: int = 6
    """in at least this many genes."""

    # Fitting
    initial_rate: float = 0.25
    min_rate: float = 1e-4
    max_rate: float = 3.0
    max_reported_rate: float = 0.5
    """A larger fitted rate may be far too high, and is reported as this."""
    saturation_rate: float = 0.3
    """Above this fitted transfer rate, the estimate is reported as a lower bound,"""
    saturation_support: float = 0.5
    """and also if the genes conflict and the mean support is below this,"""
    saturation_uncertainty: float = 0.45
    """or if more than this fraction of the gene branches is put down to ILS and error."""
    max_ils_probability: float = 0.5
    max_support_exponent: float = 2.5
    """Keeps a branch of low support uncertain, even if the starting tree has it."""
    initial_ils_probability: float = 0.02
    initial_support_exponent: float = 0.7
    initial_length_scale: float = 0.4
    error_step: float = 3.0
    """The factor between the values that are tried for a parameter of the error model."""
    max_error_step_count: int = 5
    error_round_count: int = 2
    min_error_gain: float = 2.0
    """The log-likelihood that a step must gain."""
    age_damping: float = 0.5
    """Scales Newton steps, because neighbouring branches can stand in for each other."""
    events_per_departure: float = 2.5
    """Damps the step of the transfer rate, whose slope counts arrivals as well as departures."""
    duration_prior_rate: float = 0.5
    """Of the exponential prior on branch durations."""
    max_log_step: float = 1.0
    """The largest change of the logarithm of a parameter in one step."""
    initial_height_variance: float = 0.4
    """Large, so that heights can draw a node from far away."""
    min_height_variance: float = 0.04
    min_gene_rate_variance: float = 1e-3
    """Of the logarithms of the genes' relative rates."""
    max_gene_rate: float = 3.0
    """A gene's relative rate is within this factor of 1, which limits its fit to a wrong tree."""
    subsample_round_count: int = 2
    """The first rounds of a search use only the subsample."""
    initial_fit_count: int = 4
    """Newton steps on a newly dated tree."""
    root_round_count: int = 4
    """Further steps, each with moves of the root, on a tree whose support is computed."""

    # The search
    max_dense_count: int = 600
    """Agglomeration goes on until at most this many clusters are left for neighbour joining."""
    distance_decay: float = 0.75
    """A gene in which two species are `d` branches apart adds this to the power `d`."""
    birth_rate: float = 0.5
    """Of the Yule prior on attachment ages."""
    age_slack: float = 0.2
    """A subtree is tried on branches that end up to this much below its own age."""
    near_offset: float = 0.1
    middle_offset: float = 0.4
    far_offset: float = 1.1
    """The three attachment ages on a branch lie these distances from its nearer end."""
    span_floor: float = 0.05
    """Added to each branch's duration in the prior on attachment points."""
    max_radius: int = 8
    """Of an SPR move, in branches."""
    radius_step: int = 3
    """A subtree is next tried this far beyond its plausible positions."""
    max_target_distance: int = 48
    """Of a move towards the branch that the discordant genes favour."""
    min_target_fraction: float = 0.15
    """The fraction of a subtree's genes that must favour that branch."""
    plausible_probability: float = 1e-3
    """A subtree without another position of this probability is not tried again."""
    move_penalty: float = 0.5
    """Subtracted from the log odds of every new position, so that chance alone moves nothing."""
    min_move_score: float = 1.0
    """The standard score that a distant move needs in a sign test, if the genes are divided."""
    min_benefit: float = 0.05
    """The expected number of true branches that a move must gain."""
    max_round_count: int = 12
    max_conflict_free_round_count: int = 20
    """The limit while the transfer rate is below `conflict_free_rate`, where moves cannot cycle."""
    conflict_free_rate: float = 0.05

    # Support
    temperature: float = 1.2
    """Divides log-likelihood differences, which the approximations inflate."""
    probit_slope: float = 1.6
    probit_curvature: float = 0.35
    """A standard score `z` among genes allows log odds of at most `z (slope + curvature z)`."""
    min_rival_fraction: float = 0.25
    """A sibling that this fraction of a subtree's genes have is tested against the present one."""
    min_decisive_fraction: float = 0.2
    """A move that this fraction of the genes favours, and as many oppose, gets a sign test."""
    min_loss: float = -float("inf")
    """A gene whose log-likelihood falls by less than this is indifferent to a move."""
    conflict_loss: float = 3.5
    """The value of `min_loss` if the genes have no conflict: a gene then opposes exactly the
    moves after which the tree no longer displays it."""
    min_divided_fraction: float = 0.8
    """If a branch and its rival together have this fraction, a sign test gives the support."""
    noise_support: float = 0.5
    """Below this mean support, the odds of the better branches are scaled by the mean odds,"""
    noise_factor: float = 0.25
    """and by this."""
    unanimous_support: float = 0.99
    """The least support of a branch that every gene has."""
    max_counted_error: float = 0.5
    """A gene branch that is more likely than this to be an estimation error is no rival."""
    max_rival_count: int = 500
    """The most frequent bipartitions that are tested against the tree."""
    support_radius: int = 5
    """Of the moves of an uncertain subtree that support is computed from."""
