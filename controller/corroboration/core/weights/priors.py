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

ERROR_CORRELATION, MIN_ERROR_CORRELATION = 0.19, 0.06
"""Learned weights overrate sources, since a mistake that all of them share is never counted."""
NEW_SOURCE_ERROR_CORRELATION = 0.16

MIN_STATED, MAX_STATED = 0.05, 0.95
STATED_VOTES = 5.0
STATED_ODDS = math.log(4) * STATED_VOTES
"""The summed log odds of that many assumed votes, each with a stated confidence of 0.8."""
STATED_SLOPE = 0.5
UNSURE_BELOW = 0.5
"""A vote with a lower stated confidence says that it is more likely wrong than right."""
UNSURE_VOTES = 10.0
"""How many votes that statement counts for, against the source's record when it was unsure."""

TIE_MARGIN = 0.01
"""Two values whose votes differ by less than this are tied."""

MIN_TRAINING_MASS = 1.001
"""A topic is a training sample if it has more than one voice's worth of votes, or a label."""
