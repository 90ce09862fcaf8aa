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

-- The snapshot's own `journal` marks what was held, and counts it, so that a step can be repeated.
local function count_held(kind, id)
  if redis.call('HSETNX', K.journal, kind .. ' ' .. id, '') == 1 then
    redis.call('HINCRBY', K.journal, kind, 1)
  end
end

-- Call it when the board's own run has taken the place of the snapshot's.
local function forget_held_run(key)
  if redis.call('HDEL', K.journal, 'runs ' .. key) == 1 then
    redis.call('HINCRBY', K.journal, 'runs', -1)
    redis.call('HDEL', K.held, 'run ' .. key)
  end
end

local function hold_and_count_run(key)
  -- Holding a run may append events, which are not among those that were restored.
  redis.call('HSETNX', K.journal, 'seq', int(board().seq))
  local run = find_run(key)
  if run and hold_run(run) then count_held('runs', key) end
end

-- Each holds a page of the work. It takes a cursor and returns the next, which is '0' at the end.
local hold_page = {}

function hold_page.runs(cursor)
  return scan_page(K.runs, cursor, hold_and_count_run)
end

for _, state in ipairs({ 'waiting', 'ready', 'running' }) do
  hold_page[state] = function(cursor)
    local members = redis.call('ZRANGEBYLEX', K.tasks_by_state,
      '(' .. (cursor == '0' and state .. '\n' or cursor), '(' .. state .. '\n\255', 'LIMIT', 0, 200)
    for _, member in ipairs(members) do
      hold_task(load_task(number_at_end(member)))
      count_held('tasks', number_at_end(member))
    end
    return members[#members] or '0'
  end
end

function hold_page.ticks(cursor)
  local page = redis.call('ZSCAN', K.timers, cursor, 'MATCH', 'tick *', 'COUNT', 500)
  for i = 1, #page[2], 2 do
    local trigger, due = string.sub(page[2][i], #'tick ' + 1), page[2][i + 1]
    if tonumber(due) <= now() then
      redis.call('HSET', K.held, 'schedule ' .. trigger, due)
      clear_timer('tick', trigger)
    end
  end
  return page[1]
end

function hold_page.schedules(cursor)
  return scan_page(K.held, cursor, function(id) count_held('schedules', id) end, 'schedule *', 500)
end

function hold_page.gatherings(cursor)
  return scan_page(K.gatherings, cursor, function(id, events)
    if redis.call('HSETNX', K.journal, 'events ' .. id, '') == 1 then
      redis.call('HINCRBY', K.journal, 'events', #cjson.decode(events))
    end
  end, '*', 20)
end

-- Ends what the pages began. Returns the fields of `HeldWork` in model/operations/archives.py.
local function finish_holding()
  -- Only those are ready that the runs copied last have woken.
  repeat until hold_page.ready('0') == '0'
  local held = { webhooks = hold_webhooks() }
  for _, kind in ipairs({ 'runs', 'tasks', 'schedules', 'events' }) do
    held[kind] = tonumber(redis.call('HGET', K.journal, kind)) or 0
  end
  local restored_seq = tonumber(redis.call('HGET', K.journal, 'seq')) or board().seq
  local dispatched, cursor = unpack(redis.call('HMGET', K.meta, 'dispatched', 'cursor'))
  held.events = held.events + restored_seq - (tonumber(dispatched or cursor) or 0)
  if held.runs + held.tasks + held.events > 0 then
    redis.call('HSET', K.meta, 'restored_seq', int(restored_seq))
  end
  return held
end
