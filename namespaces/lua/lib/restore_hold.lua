-- Holds a restored board's unfinished work until an operator releases it.
-- keys: gatherings
-- include: snapshot held_tasks run_lifecycle webhooks

-- Returns true if the run now waits for a release. One that was paused before stays so.
local function hold_run(run)
  if run.unready or (run.state ~= 'open' and run.state ~= 'failed') then return false end
  if run.held then release_run(run) end
  for task in pairs(run.waiters) do
    if not load_task(tonumber(task)) then run.waiters[task] = nil end
  end
  local member = 'run ' .. run.key
  local is_held = not run.paused or redis.call('HEXISTS', K.held, member) == 1
  if is_held then
    run.paused = true
    redis.call('HSETNX', K.held, member, run.updated)
    for _, field in ipairs(fields_in_state(run.key, 'p', 'pending')) do
      clear_timer('approval', field)
    end
  end
  redis.call('HSET', K.runs, run.key, cjson.encode(run))
  return is_held
end

-- Returns the fields of `HeldWork` in model/operations/archives.py.
local function hold_unfinished_work()
  local held = { runs = 0, tasks = 0, schedules = 0, webhooks = hold_webhooks() }
  local restored_seq = board().seq
  local dispatched, cursor = unpack(redis.call('HMGET', K.meta, 'dispatched', 'cursor'))
  held.events = restored_seq - (tonumber(dispatched or cursor) or 0)
  scan_all(K.gatherings, function(_, events) held.events = held.events + #cjson.decode(events) end)
  for _, key in ipairs(redis.call('HKEYS', K.runs)) do
    if hold_run(find_run(key)) then held.runs = held.runs + 1 end
  end
  -- A task that is held joins the first of these states.
  for _, state in ipairs({ 'waiting', 'ready', 'running' }) do
    for _, member in ipairs(with_prefix(K.tasks_by_state, state .. '\n', -1)) do
      hold_task(load_task(number_at_end(member)))
      held.tasks = held.tasks + 1
    end
  end
  for _, timer in ipairs(redis.call('ZRANGEBYSCORE', K.timers, '-inf', int(now()))) do
    local trigger = string.match(timer, '^tick (.*)$')
    if trigger then
      redis.call('HSET', K.held, 'schedule ' .. trigger, redis.call('ZSCORE', K.timers, timer))
      clear_timer('tick', trigger)
    end
  end
  for _, member in ipairs(redis.call('HKEYS', K.held)) do
    if string.find(member, '^schedule ') then held.schedules = held.schedules + 1 end
  end
  if held.runs + held.tasks + held.events > 0 then
    redis.call('HSET', K.meta, 'restored_seq', int(restored_seq))
  end
  return held
end
