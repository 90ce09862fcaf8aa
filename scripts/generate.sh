#!/bin/sh
# Rewrites the files that are generated from the code. A test fails when one of them is stale.
set -eu
cd "$(dirname "$0")/.."
uv run python -m scripts.generate_sync                                      # blackboard/sync.py
uv run python -m blackboard.server.reference.markdown >docs/operations.md
uv run python -m tests.test_surface                                         # tests/surface.txt
uv run python -m scripts.generate_typescript                                # agents/typescript
