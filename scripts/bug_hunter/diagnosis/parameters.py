"""Every number that decides how suspects are ranked and what curvature they get.

Only the three marked FITTED come from data: `benchmarks/localize_fit.py` prints them. The others
were chosen. Limits on size and time are not here; they stand beside the code that they limit.
"""

from bug_hunter.memory.events import DAY

# FITTED on real faults. The weights are log odds, for each of `Signals` and of `GuessSignals`.
TRACED_WEIGHTS = {
    "spectrum": 1.2,
    "entry": 1.2,
    "unusual": 0.7,
    "trivial": -0.9,
    "branches": 0.3,
    "cover": 7.1,
    "words": 2.3,
    "omission": 6.0,
    "callers": -0.6,
}
GUESS_WEIGHTS = {
    "pressure": 0.6,
    "relief": 0.9,
    "words": 4.8,
    "raised": -1.5,
    "size": 0.7,
    "callers": -0.3,
}
LAST_RESORT_REACH = 0.1  # A failing test is seldom at fault itself.
GUESS_REACH = 0.65  # how often the cause is among the suspects at all, without a trace

# CHOSEN: the weights for a tiny project, where a test's words only name the function that it calls.
# They take over as the evidence gets thin.
THIN_TRACED_WEIGHTS = {
    "spectrum": 2.1,
    "cover": 2.7,
    "omission": 3.5,
    "supplies": 2.0,
    "repeats": -0.2,
    "depth": 0.9,
}
THIN_GUESS_WEIGHTS = {"pressure": 1.0, "relief": 1.5}

# CHOSEN: ranking traced failures. Fit the weights again after changing one of the first six.
SPECTRUM_FLOOR, WORDS_FLOOR = 0.01, 0.1  # They keep the logarithm of a signal finite.
UNUSUAL_STEP = 1.3  # A step is unusual from this multiple of the measure of its function's entry.
LENGTH_EXPONENT = 0.25  # how much a long function's shared words are discounted
HALF_THIN_EVIDENCE = 15  # With this many suspects and passing tests together, thinness is 0.5.
INITIALISER_ATTRIBUTES = 3  # A method that sets this many is expected to set them all.
# A suspect explains a test if, for that test alone, it is within these log odds of the best.
EXPLAINS_MARGIN, EXPLAINS_MARGIN_IF_THIN = 2.5, 0.8
THIN_ABOVE = 0.5
TRACED_REACH = 0.9  # The rest is for causes that no trace shows, such as tables and data files.
NOTABLE_SIGNAL = 0.5  # From this strength, a signal is shown as a reason.

# CHOSEN: ranking failures that have no trace.
DECAY_PER_CALL, MAX_CALL_DISTANCE = 0.5, 4
INNERMOST_FRAME = 2.0  # It outweighs any code that a test only reaches, which has at most 1.

# CHOSEN: merging the groups of failures into one list of scores.
FIRST_SCORE, LEAST_TOP_SCORE = 0.95, 0.9  # The best suspect of each group scores in this range.
GUESS_SHARE = 0.5  # what a guess from the call graph keeps of its score beside traced failures

# CHOSEN: adjusting the scores by what the memory knows.
MAX_WEIGHT = 0.97
STREAK_GAIN = 0.1  # for the logarithm of the number of failures in a row
UNCHANGED_SHARE = 0.5  # what unchanged code keeps of its score when a change explains the failures
UNRANKED_SCORE = 0.02  # of changed code that the run alone did not point at
FIXED_BEFORE_GAIN = 0.3  # for unchanged code
FIXED_BEFORE_BONUS, BROKEN_AGAIN_BONUS = 1.0, 2.0  # for changed code
UNCOMMITTED_GAIN = 0.7  # It is under 1 because nothing proves that the last commit passed.
# The confidence that goes to code changed since the last pass, or else since the last commit.
CHANGED_CONFIDENCE, UNCOMMITTED_CONFIDENCE = 0.9, 0.5
FEW_CHANGES = 10  # More changed functions than this point at none of them.

# CHOSEN: curvature.
HIGH, MEDIUM = 0.7, 0.4
CALLERS_SHARE, COMMITS_SHARE, FIXES_SHARE = 0.14, 0.08, 0.08
# Fresh pressure starts where the prior ends, so the prior never reorders suspects.
MAX_PRIOR = CALLERS_SHARE + COMMITS_SHARE + FIXES_SHARE
USUAL_CALLERS, USUAL_COMMITS = 8, 30  # These earn half of their share.
COMMITS_PER_FIX = 4  # A commit that fixes a bug adds as much as this many others.
FRESH_FOR, PRESSURE_HALF_LIFE, FIX_HALF_LIFE = DAY, 7 * DAY, 90 * DAY
FLAKY_SHARE = 0.25  # of a failure's pressure, if the test is flaky
RELIEVED_SHARE = 0.8  # of the pressure on code that a passing test has run since

# CHOSEN: fixes and advice.
CREDITED_SHARE = 0.6  # A change with less than this share of the top pressure is not the fix.
SERIOUS_WEIGHT = 0.5  # A failing run counts towards advice on a node from this pressure.
