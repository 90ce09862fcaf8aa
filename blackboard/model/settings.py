"""The server's config file: a model for each table, and `Settings` for the whole."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from blackboard.model.errors import SetupError
from blackboard.model.fields import MAX_SECONDS
from blackboard.model.findings import Policy
from blackboard.model.limits import Limits
from blackboard.model.operations.base import input_error
from blackboard.model.operations.policies import PolicyFields
from blackboard.model.spending import MaxDollars


class SettingsTable(BaseModel):
    """A table of the config file. Every field has a default."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class GatewaySettings(SettingsTable):
    origins: list[str] = Field(default_factory=list)
    """Other sites whose pages may connect, such as "https://ops.example"."""


class ConsoleSettings(SettingsTable):
    code_seconds: PositiveFloat = 600
    """How long a one-time code can be redeemed."""
    token_seconds: PositiveFloat = 12 * 3600
    """How long a browser stays signed in."""


class RedisSettings(SettingsTable):
    min_durability: Literal["always", "everysec", "none"] = "always"
    """The weakest `appendfsync` to accept. `none` accepts any Redis, even with `appendonly no`."""
    wait_for_replicas: NonNegativeInt | None = None
    """How many replicas must have a write before it is acknowledged. By default one, if any."""
    replica_timeout: float = Field(default=2, ge=0.001, le=60)
    """Seconds to wait for them. After that the write is unconfirmed, and the client resends it."""


class ControllerSettings(SettingsTable):
    rest_after: PositiveFloat = 60
    """Seconds without work after which a board's state is dropped from memory."""
    own_process: bool = True
    """On Linux with two cores or more, `serve` runs the controller in a second process."""


class CorroborationSettings(SettingsTable):
    patience: PositiveFloat = 10
    """Seconds that an asked agent has before the next one is asked too."""
    last_wait: PositiveFloat = 60
    """Seconds to wait for slow agents when there is nobody left to ask."""
    cached_says: PositiveInt = 200_000
    """How many votes the controller keeps in memory for one board."""


class ConfiguredPolicies(SettingsTable):
    """`[policies."PATTERN"]` applies to every board that has not set that pattern itself."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, PolicyFields] = Field(init=False)

    def listed(self) -> list[Policy]:
        return [fields.policy_of(pattern) for pattern, fields in self.__pydantic_extra__.items()]


class DispatchSettings(SettingsTable):
    max_depth: int = Field(default=32, ge=1, le=1000)
    """The longest sequence of tasks in which each triggers the next."""
    budget: PositiveInt = 1000
    """How many tasks one root cause may create."""
    max_spend: MaxDollars | None = None
    """How many dollars the tasks of one root cause may cost."""
    max_failures: PositiveInt = 5
    cooldown: PositiveFloat = 30
    backoff: PositiveFloat = 0.5
    max_backoff: PositiveFloat = 300


class RunSettings(SettingsTable):
    """Defaults for runs that do not set their own retention."""

    keep_checkpoints: PositiveInt = 1000
    keep_steps_seconds: PositiveFloat = 7 * 86_400
    """How long the steps of an ended run can be replayed."""


class RecallSettings(SettingsTable):
    model: str = Field(default_factory=lambda: os.environ.get("BLACKBOARD_EMBEDDINGS") or "auto")
    """`auto`, `none`, a name on Hugging Face, a folder, or a model of the endpoint."""
    url: str | None = Field(default_factory=lambda: os.environ.get("BLACKBOARD_EMBEDDINGS_URL"))
    """An OpenAI-compatible endpoint. Its key is read from `BLACKBOARD_EMBEDDINGS_KEY`."""
    wait: float = Field(default=5, ge=0, le=3600)
    """Seconds that a recall waits for the vectors of the caller's own memories."""


class RetentionSettings(SettingsTable):
    seconds: float = Field(default=7 * 86_400, ge=1, le=MAX_SECONDS)
    """How far back history goes."""
    entries: PositiveInt = 5_000_000
    """History is also trimmed to this many log entries."""
    done_claim_seconds: float | None = Field(default=None, ge=1, le=MAX_SECONDS)
    """After this long, a key whose claim was done can be claimed again. By default, never."""
    ended_run_seconds: float | None = Field(default=None, ge=1, le=MAX_SECONDS)
    """After this long, an ended run is deleted as by `delete_runs`. By default, never."""


class WebhookSettings(SettingsTable):
    timeout: float = Field(default=15, gt=0, le=600)
    """Seconds that a receiver has to answer."""
    backoff: float = Field(default=0.5, gt=0, le=86_400)
    max_failures: PositiveInt = 5
    cooldown: float = Field(default=30, gt=0, le=86_400)
    private_addresses: bool = True
    """Whether a receiver may be on this machine or a private network."""


class TracingSettings(SettingsTable):
    endpoint: str | None = Field(default=None, pattern=r"^https?://")
    """An OTLP/HTTP address, such as "http://collector:4318/v1/traces"."""
    sample: float = Field(default=1, gt=0, le=1)
    """The share of chains that are traced."""


class SandboxSettings(SettingsTable):
    clock: bool = False
    """Lets an admin move a board's clock forward, irreversibly. Only for test servers."""


class Settings(SettingsTable):
    """The whole config file. Each field is a table."""

    limits: Limits = Field(default_factory=Limits)
    gateway: GatewaySettings = Field(default_factory=GatewaySettings)
    console: ConsoleSettings = Field(default_factory=ConsoleSettings)
    redis: RedisSettings = Field(default_factory=RedisSettings)
    controller: ControllerSettings = Field(default_factory=ControllerSettings)
    corroboration: CorroborationSettings = Field(default_factory=CorroborationSettings)
    policies: ConfiguredPolicies = Field(default_factory=ConfiguredPolicies)
    dispatch: DispatchSettings = Field(default_factory=DispatchSettings)
    runs: RunSettings = Field(default_factory=RunSettings)
    recall: RecallSettings = Field(default_factory=RecallSettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)
    webhooks: WebhookSettings = Field(default_factory=WebhookSettings)
    tracing: TracingSettings = Field(default_factory=TracingSettings)
    sandbox: SandboxSettings = Field(default_factory=SandboxSettings)

    @classmethod
    def parse(cls, tables: Mapping[str, Any]) -> Self:
        """Validates a config file's content. `SetupError` names the invalid setting."""
        checked = {}
        for name, content in tables.items():
            _require_known(name, cls.model_fields, "")
            model: Any = cls.model_fields[name].annotation
            if isinstance(content, Mapping) and model.model_config.get("extra") != "allow":
                for key in content:
                    _require_known(key, model.model_fields, f"{name}.")
            try:
                checked[name] = model.model_validate(content)
            except ValidationError as error:
                raise SetupError(
                    f"In the config file, under [{name}]: {input_error(error)}"
                ) from None
        return cls(**checked)


def _require_known(name: str, known: Mapping[str, Any], path: str) -> None:
    if name not in known:
        similar = get_close_matches(name, known, n=1)
        hint = f"Did you mean {path}{similar[0]}?" if similar else f"There are: {', '.join(known)}."
        raise SetupError(f"The config file has the unknown setting {path}{name}. {hint}")
