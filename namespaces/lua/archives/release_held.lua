-- Releases a page of the work that a restore holds.
-- ARGV: a cursor.
-- Returns: the next cursor; and how many runs, tasks, schedules and webhooks were released.
-- keys: held known_triggers
-- include: run_waits
-- flags: allow-oom

local release = {}

function release.run(key, updated)
  local run = find_run(key)
  if not run then return false end
  for _, field in ipairs(fields_in_state(key, 'p', 'pending')) do
    local expires = load_item(field).expires
    if expires then set_timer('approval', field, tonumber(expires)) end
  end
  if not run.paused then return false end
  run.paused = nil
  -- Whoever has come to wait for this release has saved the run.
  if run.updated ~= updated then wake_waiters(run) end
  redis.call('HSET', K.runs, key, cjson.encode(run))
  return true
end

function release.task(number)
  local task = load_task(tonumber(number))
  if not task then return false end
  if task.why ~= 'restored' then
    if task.due then set_timer('task_due', number, task.due * 1000) end
    -- It was suspended, and the release of its run may have woken it already.
    return task.state == 'waiting' or task.state == 'ready'
  end
  if task.place and with_prefix(K.task_lanes, task.lane, 1)[1] ~= task.place then
    set_state(task, 'waiting', 'serial')
  else
    queue_task(task)
  end
  save_task(task)
  return true
end

function release.schedule(trigger, due)
  if redis.call('HEXISTS', K.known_triggers, trigger) == 0 then return false end
  set_timer('tick', trigger, tonumber(due))
  return true
end

function release.webhook()
  notify('webhooks')
  return true
end

redis.call('HDEL', K.meta, 'restored_seq')
local page, counts = redis.call('HSCAN', K.held, ARGV[1], 'COUNT', 500), {}
for i = 1, #page[2], 2 do
  local kind, id = string.match(page[2][i], '^(%a+) (.*)$')
  if release[kind](id, page[2][i + 1]) then counts[kind] = (counts[kind] or 0) + 1 end
  redis.call('HDEL', K.held, page[2][i])
end
return { page[1], counts.run or 0, counts.task or 0, counts.schedule or 0, counts.webhook or 0 }
