"""What is assumed before any evidence. The refit and the weighing of one topic share these."""

import math

FRESH_RELIABILITY = 0.8
FRESH_SAYS = 4.0
"""How many says that assumption counts for."""
LEAST_RELIABILITY, MOST_RELIABILITY = 0.02, 0.95
CARRIED_SAYS = 12.0
"""The most that a source's record elsewhere counts for on one attribute."""
OWN_RECORD_SAYS = 4.0
"""The says it takes for a source to have a record of its own on an attribute."""

FRESH_WAYS = 4.0
"""How many ways there are to be wrong: two wrong says agree once in this many times."""
LEAST_WEIGHT = 0.1
"""Support never counts against a value, however poor its source."""

LEAST_STATED, MOST_STATED = 0.05, 0.95
USUAL_STATED = math.log(4)
"""The log odds that a fresh source is taken to state as a rule: a confidence of 0.8."""
USUAL_STATED_SAYS = 5.0
STATED_SLOPE = 0.5

TEACHING_MASS = 1.001
"""A topic teaches when it has more than one voice's worth of says, or a ruling."""
