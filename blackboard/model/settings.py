"""The server's config file: a table for each area, checked by that area's own model."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from blackboard.model.errors import SetupError
from blackboard.model.limits import Limits
from blackboard.model.operations.base import input_error

M = TypeVar("M", bound=BaseModel)

_TABLES: dict[str, type[BaseModel]] = {"limits": Limits}


class Section(BaseModel):
    """A table of the config file: `class Recall(Section, table="recall")`. Give defaults."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def __init_subclass__(cls, table: str, **options: Any) -> None:
        super().__init_subclass__(**options)
        _TABLES[table] = cls


class Settings:
    """A config file's content, checked against the sections that have been imported."""

    def __init__(self, tables: Mapping[str, Any] | None = None) -> None:
        self.tables = dict(tables or {})
        self._sections: dict[type[BaseModel], Any] = {}
        for name, content in self.tables.items():
            _require_known(name, _TABLES, "")
            model = _TABLES[name]
            if isinstance(content, Mapping) and model.model_config.get("extra") != "allow":
                for key in content:
                    _require_known(key, model.model_fields, f"{name}.")
            try:
                self._sections[model] = model.model_validate(content)
            except ValidationError as error:
                raise SetupError(
                    f"In the config file, under [{name}]: {input_error(error)}"
                ) from None
        self.limits = self.section(Limits)

    def section(self, model: type[M]) -> M:
        if model not in self._sections:
            self._sections[model] = model()
        section: M = self._sections[model]
        return section


def _require_known(name: str, known: Mapping[str, Any], path: str) -> None:
    if name not in known:
        near = get_close_matches(name, known, n=1)
        mend = f"Did you mean {path}{near[0]}?" if near else f"There are: {', '.join(known)}."
        raise SetupError(f"The config file has the unknown setting {path}{name}. {mend}")
