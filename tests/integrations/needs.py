"""Optional packages are heavy or lack wheels, so a plain `uv run pytest` runs without them."""

import importlib
import importlib.util
import os

import pytest


def needs(module, how="uv sync --group integrations"):
    """Skips the calling file or test if the module is missing.

    If `BLACKBOARD_TEST_REQUIRE` lists the module, a missing one fails instead.
    """
    top = module.partition(".")[0]
    if top in os.environ.get("BLACKBOARD_TEST_REQUIRE", "").split(","):
        importlib.import_module(module)
    try:
        spec = importlib.util.find_spec(module)
    except ModuleNotFoundError:
        spec = None
    # A bare folder, such as this checkout's `agents/`, has a spec but no origin.
    if spec is None or spec.origin is None:
        pytest.skip(f"{module} is not installed: {how}", allow_module_level=True)
