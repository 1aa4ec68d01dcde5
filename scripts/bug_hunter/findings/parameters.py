"""The constants of merging and voting."""

# Fitted to labelled reviews. benchmarks/fusion_fit.py searches these and scores each choice.

# Two reviewers who describe one bug in their own words share about a quarter of their terms.
PARAPHRASE_COSINE = 0.25
PART_WEIGHT = 0.5  # of `user` in `get_user`
FADE = 0.02  # for each word: a report states the bug first, then its effects and the remedy
USE_EXPONENT = 1.07  # a little over 1: among many findings, a shared word is more often chance
FEW_STATEMENTS = 2  # with this many statements, a common word has half its weight
OTHER_KIND_FACTOR = 0.6  # of the cosine, if the two name different kinds of bug
REPEAT_NOVELTY = 0.3  # the share of its terms that a repeat may add
TEMPLATE_RATIO = 0.7  # the share of terms that two variants of one sentence have in common
LISTED_APART_MARGIN = -0.5  # against merging two findings that one reviewer listed separately
STATEMENTS_PER_SOURCE = 1.5  # the limit on the average in one bucket
SILENCE_COST = 0.3  # of one silent reviewer, where one who is certain of the bug counts 1
SILENCE_EXPONENT = 0.7  # reviewers overlook the same things, so each further one counts less

# Set by hand. The labelled reviews have no places, severities, confidences, fixes or second runs.

REPEAT_COSINE = 0.5  # two descriptions that say the same thing
DETAILED_TERMS = 20  # a description with so many can be matched without its place
FAR_SHARE, NEAR_SHARE = 0.9, 0.7  # of that cosine, for such descriptions: anywhere, and nearby
SHORTEST_TELLING_FIX = 12  # characters
MINOR_WEIGHT = 0.3  # of a single letter or a particle
DISTANCE_COST = 0.05  # of the cosine, at the edge of the line window
CONFIDENT = 0.5  # findings with this confidence are merged first
SEVERITY_PROMINENCE = {"critical": 1.0, "major": 0.8, "minor": 0.6}  # to pick a bucket's lead
NO_FIX_FACTOR = 0.9
LEAST_TRUST = 0.1  # the share of its belief that a reviewer of the lowest weight keeps
DISTRUST_EXPONENT = 3
LEAST_VOICE = 0.05
# Between two reviews' descriptions of one line. Less will do if both name the same kind of bug.
SAME_BUG_COSINE, SAME_KIND_COSINE = 0.25, 0.1
