-- A task's moves between states. tasks.py describes the record.
-- keys: tasks task_numbers tasks_by_state task_queue task_lanes latest_tasks task_outcomes trips
-- include: log lease size agents task_writes

local TASK_BYTES = 500

-- cjson keeps 14 digits, so a record's times are milliseconds.
local function millis()
  return math.floor(now() / 1000)
end

local function load_task(number)
  local stored = redis.call('HGET', K.tasks, int(number))
  return stored and cjson.decode(stored) or nil
end

local function save_task(task)
  task.updated = millis()
  redis.call('HSET', K.tasks, int(task.number), cjson.encode(task))
end

local function state_member(task)
  return task.state .. '\n' .. task.agent .. '\n' .. padded(task.number)
end

local function queue_member(task)
  return task.agent .. '\n' .. padded(2 ^ 32 - task.priority)
    .. padded(task.turn or task.number) .. padded(task.number)
end

-- Takes the task out of wherever it waited. `why` is a word that the listing explains.
local function set_state(task, state, why)
  if task.state == 'running' then drop_lease('task', int(task.number)) end
  if task.state == 'ready' then redis.call('ZREM', K.task_queue, queue_member(task)) end
  if task.due then clear_timer('task_due', int(task.number)) end
  if task.state then redis.call('ZREM', K.tasks_by_state, state_member(task)) end
  task.state, task.why, task.due = state, why, nil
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

-- Queues the task, or has it wait for those before it in its lane.
local function admit_task(task)
  if not task.lane then return queue_task(task) end
  local before = with_prefix(K.task_lanes, task.lane, 1)[1]
  task.place = task.lane .. padded(redis.call('HINCRBY', K.meta, 'places', 1)) .. int(task.number)
  redis.call('ZADD', K.task_lanes, 0, task.place)
  if before then set_state(task, 'waiting', 'serial') else queue_task(task) end
end

local function leave_lane(task)
  if not task.place then return end
  redis.call('ZREM', K.task_lanes, task.place)
  task.place = nil
  local first = with_prefix(K.task_lanes, task.lane, 1)[1]
  local following = first and load_task(tonumber(string.sub(first, #task.lane + 13)))
  if following and following.why == 'serial' then
    queue_task(following)
    save_task(following)
  end
end

local function is_latest(task)
  return redis.call('HGET', K.latest_tasks, task.latest) == int(task.number)
end

local function announce(kind, task, data, source)
  data.agent = task.agent
  append(kind, { ref = 'task-' .. int(task.number), observation = task.observation,
    source = source, chain = task.chain, task = task.number, data = cjson.encode(data) })
end

-- A trip is a loop or budget breaker. It is open while it has parked tasks.
local function count_trip(task, change)
  local name = task.breaker .. ' ' .. task.allowance
  local stored = redis.call('HGET', K.trips, name)
  local trip = stored and cjson.decode(stored) or { parked = 0, opened = millis(),
    kind = task.breaker, agent = task.agent, chain = task.chain, cycle = task.cycle, why = task.why }
  trip.parked = trip.parked + change
  if trip.parked > 0 then
    redis.call('HSET', K.trips, name, cjson.encode(trip))
  else
    redis.call('HDEL', K.trips, name)
  end
  if not stored or trip.parked == 0 then
    announce(stored and 'breaker.closed' or 'breaker.opened', task,
      { kind = task.breaker, cycle = task.cycle })
  end
end

local function unpark(task)
  if task.state ~= 'parked' then return end
  count_trip(task, -1)
  task.breaker, task.cycle = nil, nil
end

-- Ends the task: 'done', 'dead' or 'discarded'.
local function close_task(task, state, why)
  unpark(task)
  set_state(task, state, why)
  leave_lane(task)
  if state ~= 'dead' then drop_task_writes(task.number) end
  if task.latest and is_latest(task) then redis.call('HDEL', K.latest_tasks, task.latest) end
end

-- Tells the controller how an attempt ended: 'done', 'failed', 'lost' or 'discarded'.
-- Until it has judged a failure the agent gets no task, so that its breaker opens on time.
local function report_outcome(task, outcome)
  local agent = agent_state(task.agent)
  if not agent then return end
  local probe = agent.probe == task.number
  if outcome == 'failed' or probe or task.addressed or (outcome == 'done' and agent.shaky) then
    if outcome == 'failed' then agent.unjudged, agent.shaky = agent.unjudged + 1, true end
    if outcome == 'done' then agent.shaky = false end
    save_agent(task.agent, agent)
    redis.call('RPUSH', K.task_outcomes,
      cjson.encode({ task.number, task.agent, task.seqs, outcome, probe, task.state }))
    notify('log')
  end
end

-- Drops the first `count` outcomes, which the controller has judged.
local function drop_outcomes(count)
  for _ = 1, count do
    local outcome = cjson.decode(redis.call('LPOP', K.task_outcomes))
    local number, name = outcome[1], outcome[2]
    local agent = agent_state(name)
    if agent then
      if outcome[4] == 'failed' then agent.unjudged = math.max(0, agent.unjudged - 1) end
      if agent.probe == number then agent.probe = nil end
      save_agent(name, agent)
      notify('tasks ' .. name)
    end
  end
end

-- Gives the event of `new` to the task of the same `latest` key, if that has not started.
local function replace_unstarted(new)
  local number = new.latest and redis.call('HGET', K.latest_tasks, new.latest)
  local task = number and load_task(tonumber(number))
  if not task or task.attempt > 0 then return false end
  for _, field in ipairs({ 'seqs', 'chain', 'line', 'allowance', 'promotions', 'observation' }) do
    task[field] = new[field]
  end
  save_task(task)
  return true
end

-- Stores a task that the controller has decided on. One with a `breaker` is parked.
local function enqueue(task)
  if not agent_state(task.agent) or (not task.breaker and replace_unstarted(task)) then return end
  task.number = redis.call('HINCRBY', K.meta, 'tasks', 1)
  task.created, task.attempt, task.failures, task.losses = millis(), 0, 0, 0
  redis.call('ZADD', K.task_numbers, task.number, int(task.number))
  charge(TASK_BYTES + #task.line)
  if task.breaker then
    set_state(task, 'parked', task.why)
    count_trip(task, 1)
    announce('task.parked', task, { kind = task.breaker, cycle = task.cycle }, task.agent)
  else
    if task.latest then redis.call('HSET', K.latest_tasks, task.latest, int(task.number)) end
    admit_task(task)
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

-- Gives up a task that is not done.
local function withdraw_task(number)
  local task = load_task(tonumber(number))
  if not task or task.state == 'done' or task.state == 'discarded' then return end
  close_task(task, 'discarded')
  report_outcome(task, 'discarded')
  redis.call('ZREM', K.task_numbers, int(task.number))
  save_task(task)
end
