-- A task's state transitions. stores/tasks.py describes the record and the keys.
-- keys: tasks task_numbers tasks_by_state task_queue task_lanes latest_tasks task_outcomes trips
-- keys: unhandled_tasks
-- include: log lease size agents task_writes

local TASK_BYTES = 500

-- A task's times are milliseconds, because cjson keeps only 14 digits.
local function now_millis()
  return math.floor(now() / 1000)
end

local function load_task(number)
  local stored = redis.call('HGET', K.tasks, int(number))
  return stored and cjson.decode(stored) or nil
end

local function save_task(task)
  task.updated = now_millis()
  redis.call('HSET', K.tasks, int(task.number), cjson.encode(task))
end

-- `seen` is the task's `updated` as its caller read it, in microseconds, or ''.
local function require_unchanged(task, seen)
  if seen == '' or tonumber(seen) == task.updated * 1000 then return end
  raise('version_mismatch', 'task-' .. int(task.number) .. ' has changed since you read it, so it '
    .. 'was left as it is. Its state is now ' .. task.state .. '. Read it again.',
    { field = 'if_updated' })
end

local function state_member(task)
  return task.state .. '\n' .. task.agent .. '\n' .. padded(task.number)
end

-- See task_routing.lua for side queues and unhandled tasks.
local function queue_prefix(name, side_queue)
  return side_queue and name .. '\t' .. side_queue .. '\n' or name .. '\n'
end

local function unhandled_member(task)
  return task.agent .. '\n' .. padded(task.generation or 0) .. padded(task.number)
end

local function queue_member(task)
  return queue_prefix(task.agent, task.side_queue) .. padded(2 ^ 32 - task.priority)
    .. padded(task.turn or task.number) .. padded(task.number)
end

-- Moves the task to `state`, and out of its old state's indexes. `why` is a code for the reason.
local function set_state(task, state, why)
  if task.state == 'running' then drop_lease('task', int(task.number)) end
  if task.state == 'ready' then redis.call('ZREM', K.task_queue, queue_member(task)) end
  if task.why == 'unhandled' then redis.call('ZREM', K.unhandled_tasks, unhandled_member(task)) end
  if task.due then clear_timer('task_due', int(task.number)) end
  if task.state then redis.call('ZREM', K.tasks_by_state, state_member(task)) end
  task.state, task.why, task.due, task.side_queue = state, why, nil, nil
  if state ~= 'discarded' then redis.call('ZADD', K.tasks_by_state, 0, state_member(task)) end
  notify('progress')
end

local function queue_task(task)
  set_state(task, 'ready')
  redis.call('ZADD', K.task_queue, 0, queue_member(task))
  notify('tasks ' .. task.agent)
end

local function delay_task(task, micros)
  task.due = math.ceil((now() + micros) / 1000)
  set_timer('task_due', int(task.number), now() + micros)
end

-- Queues the task. A serial task waits for the earlier ones in its serial queue (stored as `lane`).
local function schedule_task(task)
  if not task.lane then return queue_task(task) end
  local before = with_prefix(K.task_lanes, task.lane, 1)[1]
  task.place = task.lane .. padded(redis.call('HINCRBY', K.meta, 'places', 1)) .. int(task.number)
  redis.call('ZADD', K.task_lanes, 0, task.place)
  if before then set_state(task, 'waiting', 'serial') else queue_task(task) end
end

local function leave_serial_queue(task)
  if not task.place then return end
  redis.call('ZREM', K.task_lanes, task.place)
  task.place = nil
  local first = with_prefix(K.task_lanes, task.lane, 1)[1]
  local next_task = first and load_task(tonumber(string.sub(first, #task.lane + 13)))
  if next_task and next_task.why == 'serial' then
    queue_task(next_task)
    save_task(next_task)
  end
end

local function is_latest(task)
  return redis.call('HGET', K.latest_tasks, task.latest) == int(task.number)
end

local function append_task_event(kind, task, data, source)
  data.agent = task.agent
  append_event(kind, { ref = 'task-' .. int(task.number), observation = task.observation,
    source = source, chain = task.chain, task = task.number, data = cjson.encode(data) })
end

-- Adds `change` to the number of tasks that a chain's breaker has parked. The breaker is
-- open, and stored in `trips`, while that is above zero.
local function count_parked(task, change)
  local name = task.breaker .. ' ' .. task.allowance
  local stored = redis.call('HGET', K.trips, name)
  local breaker = stored and cjson.decode(stored) or { parked = 0, opened = now_millis(),
    kind = task.breaker, agent = task.agent, chain = task.chain, cycle = task.cycle,
    why = task.why }
  breaker.parked = breaker.parked + change
  if breaker.parked > 0 then
    redis.call('HSET', K.trips, name, cjson.encode(breaker))
  else
    redis.call('HDEL', K.trips, name)
  end
  if not stored or breaker.parked == 0 then
    append_task_event(stored and 'breaker.closed' or 'breaker.opened', task,
      { kind = task.breaker, cycle = task.cycle })
  end
end

-- Parks a task whose `breaker` is set.
local function park(task, why)
  set_state(task, 'parked', why)
  count_parked(task, 1)
  append_task_event('task.parked', task, { kind = task.breaker, cycle = task.cycle }, task.agent)
end

local function unpark(task)
  if task.state ~= 'parked' then return end
  count_parked(task, -1)
  task.breaker, task.cycle = nil, nil
end

-- Has the runs told whose handoffs the task will not answer; see runs/fail_handoffs.lua.
local function fail_handoffs(task, reason)
  if not task.addressed then return end
  for seq in string.gmatch(task.seqs, '%d+') do set_timer('handoff', seq .. ' ' .. reason, now()) end
end

-- Ends the task: 'done', 'dead' or 'discarded'.
local function close_task(task, state, why)
  unpark(task)
  set_state(task, state, why)
  leave_serial_queue(task)
  if state ~= 'done' then fail_handoffs(task, state) end
  if state ~= 'dead' then drop_task_writes(task.number) end
  if task.latest and is_latest(task) then redis.call('HDEL', K.latest_tasks, task.latest) end
end

-- Tells the controller how an attempt ended: 'done', 'failed', 'lost' or 'discarded'. The agent
-- gets no task until the controller has processed a failure, so that its breaker opens in time.
local function report_outcome(task, outcome)
  local agent = load_agent(task.agent)
  if not agent then return end
  local probe = agent.probe == task.number
  if outcome == 'failed' or probe or task.addressed or (outcome == 'done' and agent.shaky) then
    if outcome == 'failed' then agent.unjudged, agent.shaky = agent.unjudged + 1, true end
    if outcome == 'done' then agent.shaky = false end
    save_agent(task.agent, agent)
    redis.call('RPUSH', K.task_outcomes,
      cjson.encode({ task.number, task.agent, task.seqs, outcome, probe, task.state, task.cost }))
    notify('log')
  end
end

-- Drops the first `count` outcomes, which the controller has processed.
local function drop_outcomes(count)
  for _ = 1, count do
    local number, name, _, outcome = unpack(cjson.decode(redis.call('LPOP', K.task_outcomes)))
    local agent = load_agent(name)
    if agent then
      if outcome == 'failed' then agent.unjudged = math.max(0, agent.unjudged - 1) end
      if agent.probe == number then agent.probe = nil end
      save_agent(name, agent)
      notify('tasks ' .. name)
    end
  end
end

-- If the last task with the same `latest` key has not started, gives it the event of `new`.
local function replace_unstarted(new)
  local number = new.latest and redis.call('HGET', K.latest_tasks, new.latest)
  local task = number and load_task(tonumber(number))
  if not task or task.attempt > 0 then return false end
  fail_handoffs(task, 'replaced')
  for _, field in ipairs({ 'seqs', 'chain', 'line', 'allowance', 'promotions', 'observation',
    'addressed', 'trigger', 'other_handlers', 'while_promoted' }) do
    task[field] = new[field]
  end
  save_task(task)
  return true
end

-- Stores a task that the controller has decided on. One with a `breaker` is parked.
local function create_task(task)
  if not load_agent(task.agent) then return fail_handoffs(task, 'unmatched') end
  if not task.breaker and replace_unstarted(task) then return end
  task.number = redis.call('HINCRBY', K.meta, 'tasks', 1)
  task.created, task.attempt, task.failures, task.losses = now_millis(), 0, 0, 0
  redis.call('ZADD', K.task_numbers, task.number, int(task.number))
  add_bytes(TASK_BYTES + #task.line)
  if task.breaker then
    park(task, task.why)
  else
    if task.latest then redis.call('HSET', K.latest_tasks, task.latest, int(task.number)) end
    schedule_task(task)
  end
  save_task(task)
end

-- Makes a suspended task ready. If it is still running, it is ready as soon as it suspends.
local function wake_task(number)
  local task = load_task(tonumber(number))
  if not task then return end
  if task.state == 'running' then
    task.woken = true
  elseif task.why == 'suspended' then
    queue_task(task)
  end
  save_task(task)
end

-- Discards a task, unless it is done. A timer withdraws the approvals that it was waiting for.
local function discard_task(number)
  local task = load_task(tonumber(number))
  if not task or task.state == 'done' or task.state == 'discarded' then return end
  if task.attempt > 0 then set_timer('discarded', int(task.number), now()) end
  close_task(task, 'discarded')
  report_outcome(task, 'discarded')
  redis.call('ZREM', K.task_numbers, int(task.number))
  save_task(task)
end
