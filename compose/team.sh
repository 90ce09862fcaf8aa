#!/bin/bash
# The incident team and the shop that it monitors. The shop is broken once, at the start.
set -euo pipefail
trap 'kill $(jobs -p) 2>/dev/null' EXIT
cd "$(python -c 'from blackboard.cli.demos.stage import agents_folder as f; print(f())')/incident"
SHOP_FOLDER=$(mktemp -d)
export SHOP_FOLDER

# Starts a command, and returns when it has printed its first line.
start() {
  local log=$SHOP_FOLDER/$1.log
  shift
  "$@" > "$log" &
  until [ -s "$log" ]; do kill -0 $! && sleep 0.1 || exit 1; done
  cat "$log"
}

# The agents answer in their own words, and the board finds the part that each one names.
blackboard policy set root_cause --question 'Which part of the shop is causing the failures?' \
  --choice database --choice fraud-check --choice payments
start shop python shop.py "$SHOP_FOLDER"
start agents blackboard run {log_reader,chat_bot,tracer,prober,profiler,fixer,notice,review}.py
start monitor python monitor.py
python -c 'from shop_client import Shop; Shop().call("admin", "break/database")'
wait -n
