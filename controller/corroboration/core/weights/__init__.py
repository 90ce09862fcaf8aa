"""The statistics of corroboration: how reliable each source is, and how likely each value.

`Weights.weigh` gives the probabilities of a topic's values. `Weights.train` updates reliability
after each change to a topic. `refit` learns everything again from a `TrainingSet`, including who
copies whom. Values under a `many` policy do not compete, so such topics must not be trained on.
"""

from controller.corroboration.core.weights.fit import refit
from controller.corroboration.core.weights.model import MAX_ONLINE_VOTES, Weights
from controller.corroboration.core.weights.records import Record, WeightedVote
from controller.corroboration.core.weights.scores import TopicScores
from controller.corroboration.core.weights.training_set import TrainingSet

__all__ = [
    "MAX_ONLINE_VOTES", "Record", "TopicScores", "TrainingSet", "WeightedVote", "Weights", "refit",
]  # fmt: skip
