-- Ends attempts, each on its own.
-- ARGV: a JSON list with a list for each: the write header, which names the task and its lease;
--   'done', 'failed', 'waiting', 'returned' or 'unhandled'; the error; the microseconds after which
--   a waiting task wakes by itself, or 0; the hashes of the waits that it abandoned.
-- Returns: for each, '' or the error that it was refused with, as JSON.
-- keys: task_errors
-- include: write tasks
-- flags: allow-oom

local function fail(task, traceback)
  local agent = load_agent(task.agent)
  task.failures = task.failures + 1
  add_bytes(#traceback - redis.call('HSTRLEN', K.task_errors, int(task.number)))
  redis.call('HSET', K.task_errors, int(task.number), traceback)
  if not agent or task.failures >= agent.attempts then
    close_task(task, 'dead', 'failed')
    append_task_event('task.dead', task, { attempt = task.attempt }, task.agent)
    return
  end
  -- Tasks that failed together should not all come back together.
  local jitter = 0.75 + (task.number * 0.618034) % 1 / 4
  local backoff = math.min(agent.backoff * 2 ^ (task.failures - 1), agent.max_backoff) * jitter
  set_state(task, 'ready', 'backoff')
  delay_task(task, backoff * 1000)
end

-- Updates the mean cost of asking this handler. It follows the last twenty or so answers.
local function learn_cost(task)
  local agent = load_agent(task.agent)
  if not agent then return end
  agent.costs = agent.costs or {}
  local mean, count = unpack(agent.costs[task.handler] or { 0, 0 })
  count = math.min(count + 1, 20)
  agent.costs[task.handler] = { mean + (task.cost - mean) / count, count }
  save_agent(task.agent, agent)
end

local function end_attempt(header, outcome, traceback, wakes_after, abandoned_waits)
  local task = load_task(tonumber(header.task))
  -- Somebody waits for the answer to a question or a handoff, and must be told.
  if outcome == 'unhandled' and task.addressed then outcome = 'failed' end
  if outcome == 'waiting' or outcome == 'done' then
    task.abandoned_waits = abandoned_waits ~= '' and abandoned_waits or nil
  end
  if outcome == 'done' then
    close_task(task, 'done')
    if task.addressed and (task.cost or 0) > 0 then learn_cost(task) end
  elseif outcome == 'failed' then
    fail(task, traceback)
  elseif outcome == 'unhandled' then
    if task.deliveries == 1 then task.attempt, task.deliveries = 0, nil end
    set_state(task, 'waiting', 'unhandled')
    redis.call('ZADD', K.unhandled_tasks, 0, unhandled_member(task))
  elseif outcome == 'returned' or task.woken then
    queue_task(task)
  else
    set_state(task, 'waiting', 'suspended')
    if wakes_after > 0 then delay_task(task, wakes_after) end
  end
  local reported = { waiting = 'done', returned = 'lost', unhandled = 'lost' }
  report_outcome(task, reported[outcome] or outcome)
  save_task(task)
end

local errors = {}
for index, attempt in ipairs(cjson.decode(ARGV[1])) do
  errors[index] = refusal_of(write_once, function() end_attempt(unpack(attempt)) end, attempt[1])
end
return errors
