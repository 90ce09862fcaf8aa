-- Which event a run's item belongs to, and what its idempotency keys derive from. docs/replay.md
-- states the rules.
-- keys: runs tasks
-- include: run_items

local function stored_task(number)
  local stored = number and redis.call('HGET', K.tasks, number)
  return stored and cjson.decode(stored)
end

-- Identifies the event that woke the caller's task; '' outside a task. It includes a time, because
-- a restored board uses seqs again.
local function event_of(header)
  local task = stored_task(header.task)
  return task and string.match(task.seqs, '%d*$') .. '@' .. int(task.created) or ''
end

-- A caller outside a task may replay any item. An item without an `event` belongs to the tasks
-- that may have used it: those that were created by `run.shared_until`.
local function is_of_other_event(run, item, event)
  if event == '' then return false end
  if item.event then return item.event ~= event end
  local created = tonumber(string.match(event, '%d+$')) * 1000 -- A task's times are in ms.
  return created > (tonumber(run.shared_until or '') or math.huge)
end

-- Returns the field of this event's item, and the item if it exists. The first event to store one
-- has `field` itself. Once `finish` was called, an event without its own item replays that one.
local function item_for_event(field, event)
  local first = load_item(field)
  if not first or first.event == event then return field, first end
  local run = cjson.decode(redis.call('HGET', K.runs, string.sub(field, 1, 20)))
  if not is_of_other_event(run, first, event) then return field, first end
  local own = load_item(field .. name_key(event))
  if not own and run.sealed then return field, first end
  return field .. name_key(event), own
end

-- Tells this board from any other of its name. Unlike `created`, it survives a restore.
local function board_seed()
  redis.call('HSETNX', K.meta, 'seed', name_key(K.meta .. int(board().created)))
  return redis.call('HGET', K.meta, 'seed')
end

-- The seed of a new run's keys. A restored copy of a board numbers its tasks as the original does,
-- so a task's own run depends on when the task was created.
local function new_run_seed(id)
  local task = stored_task(string.match(id, '^task%-(%d+)$'))
  return name_key(board_seed() .. (task and int(task.created) or K.meta))
end
