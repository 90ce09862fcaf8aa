-- Registers the caller's task as waiting for a person to resolve an action. It needs no lease on
-- the run, which the task may have left.
-- ARGV: the write header; { run, name, updated, expected?, may_retry }.
-- Returns: 1 if the task should wait, 0 if it should fail.
-- include: run_ledger

local header, request = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
begin_write(header)
local run = require_run(request.run)
local task = header.task and run.source == header.source and load_task(tonumber(header.task))
if not task then return 0 end
require_not_cancelled(run)
local action = require_action(run, request.name)
if action.updated ~= request.updated then
  wake_task(task.number)
  return 1
end
local agent = load_agent(task.agent)
if request.may_retry and agent and task.failures + 1 < agent.attempts then return 0 end
local what = request.expected and 'a result that fits ' .. request.expected .. ' for'
  or 'the resolution of'
start_waiting(run, header, what .. ' action "' .. action.name .. '"')
return 1
