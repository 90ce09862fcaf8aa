"""Copies `agents/` into the `blackboard` package of a wheel, for the demos to start."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class IncludeAgentsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # In an editable install a copy would shadow the checkout's own `blackboard`.
        if version != "editable":
            build_data["force_include"]["agents"] = "blackboard/_agents"
