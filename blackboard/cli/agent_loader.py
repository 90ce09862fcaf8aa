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


def load_agents(paths: Sequence[str], names: Sequence[str] = ()) -> list[Agent]:
    """The top-level agents of each file or module, alone or in a collection; or only `names`."""
    agents: dict[int, Agent] = {}
    for path in paths:
        found = _agents_of(_load(path))
        if not found:
            raise InvalidInput(
                f"{path} defines no agent. Make one at its top level, outside any "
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


def _load(path: str) -> ModuleType:
    is_file = Path(path).is_file()
    if not is_file and (path.endswith(".py") or not all(map(str.isidentifier, path.split(".")))):
        raise InvalidInput(f"There is no file {path}. Name a Python file, or a module.")
    try:
        return _load_file(Path(path).absolute()) if is_file else _load_module(path)
    except BlackboardError:
        raise
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{path}.".startswith(f"{error.name}."):
            raise InvalidInput(f"There is no file or module {path} here.") from None
        raise InvalidInput(f"{path} could not be loaded.\n{_user_traceback(error)}") from None


def _load_module(name: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    return importlib.import_module(name)


def _load_file(file: Path) -> ModuleType:
    # Python's own error would mention only null bytes.
    if file.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InvalidInput(f"{file} is UTF-16, which Python cannot read. Save it as UTF-8.")
    # As under `python FILE`, it can import the files beside it. It is not `__main__`, so a guarded
    # call of `serve_forever` does not run.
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


def _user_traceback(error: Exception) -> str:
    trace = traceback.TracebackException.from_exception(error)
    loader_files = (__file__, importlib.__file__)
    trace.stack[:] = [
        frame
        for frame in trace.stack
        if frame.filename not in loader_files and not frame.filename.startswith("<frozen importlib")
    ]
    return "".join(trace.format()).rstrip()
