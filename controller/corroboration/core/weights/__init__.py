"""The statistics of corroboration: how reliable each source is, and how likely each value.

`Weights.weigh` gives the probabilities of a topic's values. `Weights.train` updates reliability
after each change to a topic. `refit` learns everything again from a `TrainingSet`. Values under a
`many` policy do not compete, so such topics must not be trained on.

| With each observation | |
|---|---|
| `model` | `Weights`: start here |
| `ratings`, `scores` | from records to a vote's weight, and from weights to probabilities |
| `sources`, `online` | keeping the records, muting and versions; how a topic moves a record |

| In a refit, in this order | |
|---|---|
| `fit` | `refit`: start here |
| `reliability`, `copies`, `hypotheses` | who is right how often, and who copies whom |
| `biases`, `model_choice`, `few_values`, `tables` | which value a source mistakes for which |
| `independence` | how far sources err together |
| `drift` | who has changed, and when |
| `labels` | what known right values show that agreement cannot |
"""

from controller.corroboration.core.weights.fit import refit
from controller.corroboration.core.weights.model import MAX_ONLINE_VOTES, Weights
from controller.corroboration.core.weights.records import Record, WeightedVote
from controller.corroboration.core.weights.scores import TopicScores
from controller.corroboration.core.weights.sources import Drift
from controller.corroboration.core.weights.training_set import Label, TrainingSet

__all__ = [
    "MAX_ONLINE_VOTES", "Drift", "Label", "Record", "TopicScores", "TrainingSet", "WeightedVote",
    "Weights", "refit",
]  # fmt: skip
