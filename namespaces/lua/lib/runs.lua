-- A run's header, and its one holder.
-- cjson keeps 14 digits, so stored times are text.
-- keys: runs run_order
-- include: write run_items

local function find_run(key)
  local stored = redis.call('HGET', K.runs, key)
  return stored and cjson.decode(stored) or nil
end

local function save_run(job)
  job.updated = int(now())
  redis.call('HSET', K.runs, job.key, cjson.encode(job))
end

local function new_run(id, source)
  local job = { id = id, key = name_key(id), state = 'open', source = source, started = int(now()),
    revision = 0, version = 0, oldest = 1, steps = 0, records = 0, actions = 0, signals = 0,
    waiters = {}, queue = {} }
  redis.call('ZADD', K.run_order, redis.call('HINCRBY', K.meta, 'runs', 1), job.key)
  charge(2 * ITEM_BYTES)
  return job
end

local function need_whole(job)
  if job.unready then
    refuse('run_busy', 'Run "' .. job.id .. '" is being ' .. job.unready .. '. Try again shortly.')
  end
end

local function existing_run(id)
  local job = find_run(name_key(id))
  if not job then refuse('not_found', 'The board has no run "' .. id .. '". Check the id.') end
  need_whole(job)
  return job
end

local function need_uncancelled(job)
  if job.state == 'cancelled' then
    refuse('run_cancelled', 'Run "' .. job.id .. '" was cancelled'
      .. (job.error and ': ' .. job.error or '') .. '. Use a new id, or fork it.')
  end
end

-- Refuses new work in a run that has ended for good.
local function need_unsealed(job)
  need_uncancelled(job)
  if job.sealed then
    refuse('wrong_state', 'Run "' .. job.id .. '" has finished: it replays its results, and starts '
      .. 'nothing new. Use a new id, or fork it.')
  end
end

-- The run, if the caller holds it. A finished run needs no lease, since it only replays.
local function held_run(stamp, ask)
  local job = find_run(name_key(ask.run))
  if job then need_uncancelled(job) end
  if not job or not (held_lease('run', job.id, ask.lease) or (job.sealed and not ask.lease)) then
    refuse('lease_lost', 'Run "' .. ask.run .. '" is no longer yours: you left it, or its lease '
      .. 'ran out. Nothing was written. Enter the run again to go on.')
  end
  admit(stamp)
  return job
end

local function tell(kind, job, source, field)
  append(kind, { ref = field or job.key, source = source })
end

-- Runs `change(job, stamp, ask)` for the holder, and returns its answer as JSON.
-- ARGV: the stamp, the request as JSON, and any content.
local function as_holder(change)
  local stamp, ask = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
  return cjson.encode(change(held_run(stamp, ask), stamp, ask) or {})
end
