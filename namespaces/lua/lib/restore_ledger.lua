-- Copies into a restore's snapshot what must not be rolled back, because it keeps effects in the
-- outside world from repeating. `K` is the snapshot, and `live` the board that it will replace.
-- keys: once_marks paces suppressions suppression_order marks
-- include: snapshot run_lifecycle restore_hold

local SUPPRESSION_BYTES = 200

-- Whether the run is named for a task whose number, in the export, belongs to other work. That is
-- so if the export is of another board, or of one that was deleted since.
local function is_of_another_task(live, run, exported)
  local number = string.match(run.id, '^task%-(%d+)$')
  if not number then return false end
  local task, own = load_task(tonumber(number)), redis.call('HGET', live.tasks, number)
  if task and own then return task.created ~= cjson.decode(own).created end
  if exported then return exported.started ~= run.started end
  return task ~= nil and tonumber(run.started) < task.created * 1000
end

local function copy_timer(live, kind, id)
  local due = redis.call('ZSCORE', live.timers, kind .. ' ' .. id)
  if due then set_timer(kind, id, tonumber(due)) else clear_timer(kind, id) end
end

local function put_indexed_item(field, text)
  put_item(field, text)
  local kind = string.sub(field, 21, 21)
  if kind ~= 'x' and kind ~= 'p' then return end
  local item = cjson.decode(text)
  move_in_index(field, nil, item.state)
  if item.duplicated then move_in_index(field, nil, 'duplicated') end
end

-- The snapshot's actions of a run that the live run lacks, each by the field that holds its number.
-- There are some only if the run's id was used for two runs.
local function actions_missing_from(live, key)
  local missing = {}
  for _, field in ipairs(with_prefix(K.run_index, key .. 'n', -1)) do
    if redis.call('HEXISTS', live.run_items, field) == 0 then
      missing[field] = get_item(key .. 'x' .. get_item(field))
    end
  end
  return missing
end

-- Keeps a live run that has actions. It is kept whole, since its steps may name its actions.
-- Returns true if it was copied.
local function keep_run(live, key, stored)
  if stored == redis.call('HGET', K.runs, key) then return end
  local run, exported = cjson.decode(stored), find_run(key)
  if run.actions == 0 or run.unready or is_of_another_task(live, run, exported) then return end

  if exported then
    -- What the export's tasks wait for may have happened since.
    wake_waiters(exported)
    while #exported.queue > 0 do wake_next_queued(exported) end
  end
  local missing = actions_missing_from(live, key)
  repeat until erase_items(key)
  for _, field in ipairs(with_prefix(live.run_index, key, -1)) do
    put_indexed_item(field, redis.call('HGET', live.run_items, field))
    if string.sub(field, 21, 21) == 'p' then copy_timer(live, 'approval', field) end
  end
  for field, action in pairs(missing) do
    run.actions = run.actions + 1
    put_item(field, padded(run.actions))
    put_indexed_item(key .. 'x' .. padded(run.actions), action)
  end
  if not exported then
    redis.call('ZADD', K.run_order, redis.call('HINCRBY', K.meta, 'runs', 1), key)
    add_bytes(2 * ITEM_BYTES)
  end
  redis.call('HSET', K.runs, key, next(missing) and cjson.encode(run) or stored)
  copy_timer(live, 'run_expiry', key)
  forget_held_run(key)
  return true
end

local function keep_suppression(id, stored)
  local before = redis.call('HSTRLEN', K.suppressions, id)
  redis.call('HSET', K.suppressions, id, stored)
  add_bytes(#stored - before + SUPPRESSION_BYTES * redis.call('ZADD', K.suppression_order, 0, id))
end

-- Keeps a withdrawn row from being imported again. `field` is "<dedup key> withdrawn".
local function keep_withdrawal(live, field)
  local dedup_key = string.match(field, '^%S+')
  local file = string.match(redis.call('HGET', live.marks, dedup_key) or '', ' (.+)$')
  -- The snapshot has no such observation, so any seq in its past will do.
  if file and redis.call('HSETNX', K.marks, dedup_key, '1 ' .. file) == 1 then
    redis.call('HSET', K.marks, field, int(math.max(board().seq, 1)))
  end
end

-- `value` is false if the board has dropped the field since it was copied.
local function keep_field(name, field, value)
  local added = 'added ' .. name .. ' ' .. field
  if not value then
    if redis.call('HDEL', K.journal, added) == 1 then redis.call('HDEL', K[name], field) end
  elseif redis.call('HSET', K[name], field, value) == 1 then
    redis.call('HSET', K.journal, added, '')
  end
end

-- Each copies a page. It takes a cursor and returns the next, which is '0' at the end.
local keep_page = {}

function keep_page.runs(live, cursor)
  return scan_page(live.runs, cursor, function(key, run) keep_run(live, key, run) end, '*', 10)
end

function keep_page.marks(live, cursor)
  return scan_page(live.marks, cursor, function(field) keep_withdrawal(live, field) end,
    '* withdrawn')
end

function keep_page.suppressions(live, cursor)
  return scan_page(live.suppressions, cursor, keep_suppression)
end

for _, name in ipairs({ 'once_marks', 'paces' }) do
  keep_page[name] = function(live, cursor)
    return scan_page(live[name], cursor, function(field, value) keep_field(name, field, value) end)
  end
end

-- What the board has changed since its journal began, and so perhaps after it was copied.
function keep_page.changes(live, cursor)
  return scan_page(live.journal, cursor, function(entry)
    local name, field = string.match(entry, '^(.-)\n(.*)$')
    local value = redis.call('HGET', live[name], field)
    if name == 'runs' then
      if value and keep_run(live, field, value) then hold_and_count_run(field) end
    elseif name == 'suppressions' then
      if value then keep_suppression(field, value) end
    else
      keep_field(name, field, value)
    end
    redis.call('HDEL', live.journal, entry)
  end, '*', 10)
end

-- Ends what the pages began.
local function finish_keeping(live)
  local cursor = '0'
  repeat cursor = keep_page.changes(live, cursor) until cursor == '0'
  local seed = redis.call('HGET', live.meta, 'seed')
  if seed then redis.call('HSETNX', K.meta, 'seed', seed) end
  -- A task's number names its run, so none is used twice.
  local tasks = tonumber(redis.call('HGET', live.meta, 'tasks')) or 0
  if tasks > (tonumber(redis.call('HGET', K.meta, 'tasks')) or 0) then
    redis.call('HSET', K.meta, 'tasks', int(tasks))
  end
end
