"""Logging as JSON Lines. The logs hold no values or tokens, so they are safe to ship elsewhere."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime
from typing import Any

from blackboard.model.rights import SECRET_PREFIX

_SECRETS = re.compile(rf"\b{SECRET_PREFIX}[\w-]{{16,}}|(?<=://)[^/\s]+(?=@)")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _SECRETS.sub("[hidden]", record.getMessage()),
        }
        if record.exc_info and (error := record.exc_info[1]) is not None:
            line["errors"] = [_describe_error(each) for each in _error_chain(error, [])]
        return json.dumps(line)


def _error_chain(error: BaseException | None, seen: list[BaseException]) -> list[BaseException]:
    if error is not None and not any(error is other for other in seen):
        seen.append(error)
        for inner in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            _error_chain(inner, seen)
        _error_chain(error.__cause__ or error.__context__, seen)
    return seen


def _describe_error(error: BaseException) -> dict[str, Any]:
    """Returns the type and the stack. The message is left out: it may quote a caller's data."""
    return {
        "type": type(error).__name__,
        "stack": [
            f"{frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ],
    }


def log_as_json() -> None:
    """Sends this process's logs and warnings to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("blackboard").setLevel(logging.INFO)


def is_json() -> bool:
    return any(isinstance(handler.formatter, JsonLines) for handler in logging.getLogger().handlers)
