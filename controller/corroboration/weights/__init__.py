"""The statistics of corroboration: whom to trust, and how likely each value is. No I/O, no clock.

Weighing a topic::

    weights.weigh(attribute, says, many=False)        # {value key: probability}

A large topic keeps a `Tally` instead, and pays O(findings) for each observation::

    tally = weights.tally(attribute, says, many=False)
    weights.count(tally, say); weights.uncount(tally, say)
    if weights.is_stale(tally): ...                   # build it again from all the says
    weights.probabilities(tally)
    Tally.from_record(tally.to_record())

Learning between refits needs nothing stored with the topic, only its says before and after a
change. Only the first `TAUGHT_SAYS` of each list are read, so keep them in a stable order::

    weights.teach(attribute, before, after, ruled_before=None, ruled_after=None, lot=None)

A refit learns everything afresh, including who copies whom::

    evidence = Evidence()
    evidence.add(attribute, says, ruled=None)         # once for each topic
    fit = refit(evidence)                             # pure: safe in a worker thread
    weights.adopt(fit)                                # then weigh the old topics again

Topics whose values do not compete (`many`) teach nothing: pass them to neither `teach` nor
`Evidence`. `Weights.take_changes` gives the records to store and `Weights(records)` resumes from
them, with identical results.
"""

from controller.corroboration.weights.evidence import Evidence
from controller.corroboration.weights.fitting import refit
from controller.corroboration.weights.records import Fit, Say
from controller.corroboration.weights.state import TAUGHT_SAYS, Weights
from controller.corroboration.weights.tally import Tally

__all__ = ["TAUGHT_SAYS", "Evidence", "Fit", "Say", "Tally", "Weights", "refit"]
