"""Corroboration's tables of the config file."""

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt

from blackboard.model.findings import Policy
from blackboard.model.operations.policies import PolicyFields
from blackboard.model.settings import Section


class ConfiguredPolicies(Section, table="policies"):
    """`[policies."PATTERN"]` holds on every board that has not set that pattern itself."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, PolicyFields] = Field(init=False)

    def listed(self) -> list[Policy]:
        return [
            Policy(attribute=pattern, **fields.model_dump())
            for pattern, fields in self.__pydantic_extra__.items()
        ]


class CorroborationSettings(Section, table="corroboration"):
    patience: PositiveFloat = 10
    """Seconds that an asked agent has before the next one is asked too."""
    last_wait: PositiveFloat = 60
    """Seconds to wait for slow agents when there is nobody left to ask."""
    cached_says: PositiveInt = 200_000
    """How many says the controller keeps in memory for one board."""
