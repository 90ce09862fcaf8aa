"""What is assumed before any evidence, both in a refit and in weighing one topic."""

import math

RELIABILITY = 0.8
VOTES = 4.0
"""How many votes the prior reliability counts for."""
RIGHT_VOTES = RELIABILITY * VOTES
MIN_RELIABILITY, MAX_RELIABILITY = 0.02, 0.95
MAX_CARRIED_VOTES = 12.0
"""The most that a source's record on other attributes counts for on one attribute."""
MIN_RECORD_VOTES = 4.0
"""The votes that a source needs to have a track record of its own."""

WRONG_VALUES = 4.0
"""The effective number of wrong values: two wrong votes agree once in this many times."""
MIN_WEIGHT = 0.1
"""Support never counts against a value, however poor its source."""

MIN_STATED, MAX_STATED = 0.05, 0.95
STATED_VOTES = 5.0
STATED_ODDS = math.log(4) * STATED_VOTES
"""The summed log odds of that many assumed votes, each with a stated confidence of 0.8."""
STATED_SLOPE = 0.5

MIN_TRAINING_MASS = 1.001
"""A topic is a training sample if it has more than one voice's worth of votes, or a ruling."""
