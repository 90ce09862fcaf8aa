"""Schemathesis calls every operation from the OpenAPI description alone."""

import importlib.util
import subprocess
import sys

import pytest

from blackboard.server.api import OPERATIONS

# Operations that would block get a short timeout.
HOOKS = """
import schemathesis

@schemathesis.hook
def before_call(context, case, kwargs):
    name = case.operation.path.rpartition("/")[2]
    if name == "recall" and isinstance(case.body, dict) and case.body.get("mode") == "vector":
        case.body["mode"] = "auto"  # This server has no model, and says so with a setup_error.
    if name == "add_webhook" and isinstance(case.body, dict) and "url" in case.body:
        case.body["url"] = "not a URL"  # The server must post to no address that was made up.
    if isinstance(case.body, dict) and name in WAITS:
        case.body[WAITS[name]] = 0.01
    elif name in WAITS and not isinstance(case.body, (list, str, int, float)):
        case.body, case.media_type = {WAITS[name]: 0.01}, "application/json"
"""


@pytest.mark.skipif(not importlib.util.find_spec("schemathesis"), reason="no schemathesis")
@pytest.mark.timeout(600)
@pytest.mark.slow
def test_every_response_matches_the_schema_and_none_is_a_server_error(start_daemon, tmp_path):
    waits = {
        name: field
        for name, operation in OPERATIONS.items()
        for field in ("wait", "timeout")
        if operation.waits and field in operation.request.model_fields
    }
    (tmp_path / "hooks.py").write_text(f"WAITS = {waits}\n{HOOKS}")
    (tmp_path / "schemathesis.toml").write_text(
        'hooks = "hooks"\n'
        '[parameters]\nboard = "fuzzed"\n'
        '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "4xx", "503", "504"]\n'
    )
    daemon = start_daemon()
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    ran = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{daemon.url}/v1/openapi.json"),
            *("--header", f"Authorization: Bearer {daemon.token}"),
            *("--checks", f"{checks},response_schema_conformance"),
            *("--phases", "fuzzing", "--max-examples", "5", "--seed", "1"),
            *("--exclude-method", "GET", "--suppress-health-check", "all"),
            *("--generation-database", "none", "--no-shrink"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "Traceback" not in daemon.log.read_text(), daemon.log.read_text()
