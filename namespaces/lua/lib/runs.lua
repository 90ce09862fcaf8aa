-- A run's own record, and the checks that its scripts share.
-- Times are stored as text, because cjson keeps only 14 digits. Stored names:
--   sealed: `finish` was called, so the run only replays
--   unready: 'forked' or 'deleted' while that is in progress
--   waiters: the tasks that wait for the run to change; queue: those that wait to take it
--   shared_until: for a run without a seed, when it was last saved with no events in its items
--   stopped: it is listed as paused, or as waiting for a result; see stores/runs/waiting.py
--   owner, members, private: see run_access.lua and run_privacy.lua
-- keys: runs run_order
-- include: write run_items run_identity

local function find_run(key)
  local stored = redis.call('HGET', K.runs, key)
  return stored and cjson.decode(stored) or nil
end

local function save_run(run)
  if not run.seed then run.shared_until = run.shared_until or run.updated end
  run.updated = int(now())
  local is_stopped = not run.unready
    and (run.paused or string.find(run.waiting_for or '', '^a result ')) and true or nil
  if is_stopped ~= run.stopped then
    run.stopped = is_stopped
    if is_stopped then
      redis.call('ZADD', K.run_states, 0, 'stopped ' .. run.key)
    else
      redis.call('ZREM', K.run_states, 'stopped ' .. run.key)
    end
  end
  redis.call('HSET', K.runs, run.key, cjson.encode(run))
end

local function new_run(id, source)
  local run = { id = id, key = name_key(id), state = 'open', source = source, started = int(now()),
    revision = 0, version = 0, oldest = 1, steps = 0, records = 0, actions = 0, signals = 0,
    waiters = {}, queue = {}, seed = new_run_seed(id) }
  redis.call('ZADD', K.run_order, redis.call('HINCRBY', K.meta, 'runs', 1), run.key)
  add_bytes(2 * ITEM_BYTES)
  return run
end

local function require_ready(run)
  if run.unready then
    raise('run_busy', 'Run "' .. run.id .. '" is being ' .. run.unready .. '. Try again shortly.')
  end
end

local function require_run(id)
  local run = find_run(name_key(id))
  if not run then raise('not_found', 'The board has no run "' .. id .. '". Check the id.') end
  require_ready(run)
  return run
end

local function require_not_cancelled(run)
  if run.state == 'cancelled' then
    raise('run_cancelled', 'Run "' .. run.id .. '" was cancelled'
      .. (run.error and ': ' .. run.error or '') .. '. Use a new id, or fork it.')
  end
end

-- Rejects new work in a run that was finished or cancelled.
local function require_not_finished(run)
  require_not_cancelled(run)
  if run.sealed then
    raise('wrong_state', 'Run "' .. run.id .. '" has finished: it replays its results, and starts '
      .. 'nothing new. Use a new id, or fork it.')
  end
end

local function is_holder(run, header, token)
  return run.source == header.source and held_lease('run', run.id, token)
end

-- Returns the run if the caller holds it. A finished run needs no lease, since it only replays;
-- server/run_guard.py checks the caller of a request that has none.
local function require_held_run(header, request)
  local run = find_run(name_key(request.run))
  if run and (run.source == header.source or not run.private) then require_not_cancelled(run) end
  local is_replay = run and run.sealed and not request.lease
  if not run or not (is_replay or is_holder(run, header, request.lease)) then
    raise('lease_lost', 'Run "' .. request.run .. '" is no longer yours: you left it, or its lease '
      .. 'ran out. Nothing was written. Enter the run again to go on.')
  end
  begin_write(header)
  return run
end

local function append_run_event(kind, run, source, field)
  append_event(kind, { ref = field or run.key, source = source })
end

-- Calls `change(run, header, request)` if the caller holds the run, and returns its reply as JSON.
-- ARGV: the write header, the request as JSON, and any content.
local function as_holder(change)
  local header, request = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
  return cjson.encode(change(require_held_run(header, request), header, request) or {})
end
