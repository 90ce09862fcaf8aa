"""Finds the agents that a user's file or module defines."""

import codecs
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from blackboard import Agent
from blackboard.model.errors import BlackboardError, InvalidInput


def agents_in(places: Sequence[str], names: Sequence[str] = ()) -> list[Agent]:
    """The agents at the top level of each place, alone or in a list; or only those `names`."""
    agents: dict[int, Agent] = {}
    for place in places:
        found = _agents_of(_load(place))
        if not found:
            raise InvalidInput(
                f"{place} defines no agent. Make one at its top level, outside any "
                '`if __name__ == "__main__"`: fixer = Agent("fixer")'
            )
        agents |= {id(agent): agent for agent in found}
    known = [agent.name for agent in agents.values()]
    for name in names:
        if name not in known:
            raise InvalidInput(f'There is no agent "{name}". There are: {", ".join(known)}.')
    return [agent for agent in agents.values() if not names or agent.name in names]


def _agents_of(module: ModuleType) -> list[Agent]:
    found: list[object] = []
    for member in vars(module).values():
        if type(member) is dict:
            member = list(member.values())
        found += member if type(member) in (list, tuple, set) else [member]
    return [member for member in found if isinstance(member, Agent)]


def _load(place: str) -> ModuleType:
    is_file = Path(place).is_file()
    if not is_file and (place.endswith(".py") or not all(map(str.isidentifier, place.split(".")))):
        raise InvalidInput(f"There is no file {place}. Name a Python file, or a module.")
    try:
        return _load_file(Path(place).absolute()) if is_file else _load_module(place)
    except BlackboardError:
        raise
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise InvalidInput(f"There is no file or module {place} here.") from None
        raise InvalidInput(f"{place} could not be loaded.\n{_users_traceback(error)}") from None


def _load_module(name: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    return importlib.import_module(name)


def _load_file(file: Path) -> ModuleType:
    # Python would only speak of null bytes.
    if file.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InvalidInput(f"{file} is UTF-16, which Python cannot read. Save it as UTF-8.")
    # As under `python FILE`, it can import its neighbours. It is not `__main__`, so that a call
    # of `serve_forever` there stays out of the way.
    sys.path.insert(0, str(file.parent))
    name = file.stem
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(file):
            return sys.modules[name]
        name += "_"
    loader = SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _users_traceback(error: Exception) -> str:
    told = traceback.TracebackException.from_exception(error)
    ours = (__file__, importlib.__file__)
    told.stack[:] = [
        frame
        for frame in told.stack
        if frame.filename not in ours and not frame.filename.startswith("<frozen importlib")
    ]
    return "".join(told.format()).rstrip()
