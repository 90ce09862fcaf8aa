-- An agent's versions: the different records that its processes have registered. A version lasts
-- while a process runs it, or while none runs any. `agents` holds the record of the newest.
-- The agent's state lists them as `versions`, newest first:
--   id: a digest of the record
--   grace: how long it outlasts a worker whose heartbeat has stopped, in milliseconds
--   keep_until: until when it lasts without a worker, in milliseconds
--   last_seq: set when it retires. Its triggers still apply up to this event.
-- `generation` counts the changes to the versions that have not retired.
-- `agent_versions` maps "<agent>\n<version>" to its record. `version_members` has that, followed by
-- "\nw<worker>" for each of its workers and "\nr<route>" for each handler's name and trigger's id.
-- keys: agents agent_versions version_members workers
-- include: agents lease size revisions spend_breaker

local JOIN_MILLIS, CLEANUP_MICROS = 10000, 500000

local function version_key(name, version)
  return name .. '\n' .. version.id
end

local function current_versions(agent)
  local current = {}
  for _, version in ipairs(agent.versions or {}) do
    if not version.last_seq then current[#current + 1] = version end
  end
  return current
end

local function has_member(name, version, member)
  return redis.call('ZSCORE', K.version_members, version_key(name, version) .. '\n' .. member)
end

local function add_members(name, version, kind, ids)
  local members = {}
  for i, id in ipairs(ids) do
    members[2 * i - 1], members[2 * i] = 0, version_key(name, version) .. '\n' .. kind .. id
  end
  call_chunked('ZADD', K.version_members, members)
end

local function has_workers(name, version)
  return with_prefix(K.version_members, version_key(name, version) .. '\nw', 1)[1] ~= nil
end

local function version_id(record)
  return string.sub(redis.sha1hex(record), 1, 16)
end

local function note_change(name, agent)
  agent.generation = (agent.generation or 0) + 1
  bump_revision('agents')
  notify('tasks ' .. name)
end

-- Makes the record's version the newest, and returns it.
local function add_version(name, agent, record)
  local version = { id = version_id(record) }
  agent.versions = agent.versions or {}
  for i, known in ipairs(agent.versions) do
    if known.id == version.id then
      version = table.remove(agent.versions, i)
      break
    end
  end
  table.insert(agent.versions, 1, version)
  version.last_seq = nil
  if redis.call('HSETNX', K.agent_versions, version_key(name, version), record) == 1 then
    add_bytes(#record)
  end
  note_change(name, agent)
  save_agent(name, agent)
  return version
end

local function delete_version(name, version)
  local key = version_key(name, version)
  add_bytes(-redis.call('HSTRLEN', K.agent_versions, key))
  redis.call('HDEL', K.agent_versions, key)
  redis.call('ZREMRANGEBYLEX', K.version_members, '[' .. key, '(' .. key .. '\255')
end

-- An agent that was stored without versions gets its record as one, with the workers that it has.
local function ensure_versions(name, agent)
  local record = not agent.versions and redis.call('HGET', K.agents, name)
  if not record then return end
  local version, handlers, workers = add_version(name, agent, record), {}, {}
  for i, trigger in ipairs(cjson.decode(record).spec.triggers) do handlers[i] = trigger.handler end
  for i, member in ipairs(with_prefix(K.workers, name .. '\n', -1)) do
    workers[i] = string.sub(member, #name + 2)
  end
  add_members(name, version, 'r', handlers)
  add_members(name, version, 'w', workers)
end

-- Makes a record the agent's own, and puts its settings in force.
local function apply_record(name, agent, record)
  local settings = cjson.decode(record).settings
  -- The next task may start one new interval after the last one did.
  local last_start = agent.next_at and agent.interval and agent.next_at - agent.interval * 1000
  agent.next_at = last_start and settings.interval and int(last_start + settings.interval * 1000)
  for _, field in ipairs({ 'attempts', 'backoff', 'max_backoff', 'interval', 'max_spend',
    'spend_period' }) do
    agent[field] = settings[field]
  end
  save_agent(name, agent)
  update_spend_breaker(name, agent)
  add_bytes(#record - redis.call('HSTRLEN', K.agents, name))
  redis.call('HSET', K.agents, name, record)
end

local function retire(name, agent, version)
  version.last_seq = board().seq
  note_change(name, agent)
end

local function is_running(name, agent)
  for _, version in ipairs(current_versions(agent)) do
    if has_workers(name, version) then return true end
  end
  return false
end

-- Retires the versions that no process runs, unless none runs any, and deletes the retired ones
-- that the controller no longer needs. Sets a timer for what has to wait.
local function review_versions(name, agent)
  if #(agent.versions or {}) < 2 then return end
  local due, kept, newest = math.huge, {}, current_versions(agent)[1]
  local dispatched, cursor = unpack(redis.call('HMGET', K.meta, 'dispatched', 'cursor'))
  dispatched = tonumber(dispatched or cursor) or 0
  for _, version in ipairs(is_running(name, agent) and current_versions(agent) or {}) do
    if not has_workers(name, version) then
      local ends = (version.keep_until or 0) * 1000
      if ends > now() then due = math.min(due, ends) else retire(name, agent, version) end
    end
  end
  for _, version in ipairs(agent.versions) do
    if version.last_seq and version.last_seq <= dispatched then
      delete_version(name, version)
      bump_revision('agents')
    else
      kept[#kept + 1] = version
      if version.last_seq then due = math.min(due, now() + CLEANUP_MICROS) end
    end
  end
  agent.versions = kept
  save_agent(name, agent)
  if newest.last_seq then
    local key = version_key(name, current_versions(agent)[1])
    apply_record(name, agent, redis.call('HGET', K.agent_versions, key))
  end
  if due < math.huge then set_timer('versions', name, due) else clear_timer('versions', name) end
end

local function keep_for(version, millis)
  version.keep_until = math.floor(now() / 1000) + millis
end

-- Counts the worker as one of the version `id`, and returns that; nil if it has retired. A worker
-- that names no version has the one that was newest when it came.
local function join_version(name, agent, worker, id, presence_micros)
  local current, joined = current_versions(agent), nil
  for _, version in ipairs(current) do
    if has_member(name, version, 'w' .. worker) then return version end
    if version.id == id then joined = version end
  end
  if id == '' then joined = current[1] end
  if not joined then return nil end
  if not is_running(name, agent) then
    -- After an outage, the workers of the other versions are on their way back too.
    for _, version in ipairs(current) do keep_for(version, version.grace or JOIN_MILLIS) end
  end
  joined.grace, joined.keep_until = math.ceil(presence_micros / 1000), nil
  add_members(name, joined, 'w', { worker })
  save_agent(name, agent)
  review_versions(name, agent)
  return joined
end

-- Removes a worker. One that was `lost` may only be cut off, so its version waits for it a while.
local function remove_worker(name, worker, lost)
  redis.call('ZREM', K.workers, name .. '\n' .. worker)
  notify('presence')
  local agent = load_agent(name)
  if not agent then return end
  for _, version in ipairs(agent.versions or {}) do
    local member = version_key(name, version) .. '\nw' .. worker
    if redis.call('ZREM', K.version_members, member) == 1 and lost then
      keep_for(version, version.grace or JOIN_MILLIS)
      save_agent(name, agent)
    end
  end
  review_versions(name, agent)
end
