-- Leases an agent's next tasks to one of its workers, and records that the worker is present.
-- ARGV: the write header, the worker, the lease's token, its microseconds, max tasks, the
--   microseconds for which the worker counts as present, what a chain may spend or 0, the worker's
--   version or ''.
-- Returns: 'unknown', 'left', 'outdated' or ''; the microseconds until more may be had, or 0; then
--   each task's record and the log entries that woke it.
-- keys: workers failure_breakers
-- include: write tasks task_routing demotions log_reader spend_breaker
-- flags: allow-oom

local header, worker, token = cjson.decode(ARGV[1]), ARGV[2], ARGV[3]
local lease_micros, presence_micros = tonumber(ARGV[4]), tonumber(ARGV[6])
local name, limit, bytes_left = header.source, tonumber(ARGV[5]), 4 * 1024 * 1024
local agent = load_agent(name)
local result = { '', 0 }
local max_chain_spend, MAX_SKIPPED = tonumber(ARGV[7]), 200

local function add_to_reply(task)
  local items = {}
  for seq in string.gmatch(task.seqs, '%d+') do
    items[#items + 1] = redis.call('XRANGE', K.log, seq, seq)[1]
  end
  result[#result + 1] = cjson.encode(task)
  -- A task's events are never split. The controller keeps a batch small enough for that.
  result[#result + 1] = encode_entries(items, math.huge)
  bytes_left = bytes_left - #result[#result]
end

-- Checked here and not when the task is made, since its chain goes on spending while it is queued.
local function park_for_spend(task)
  task.breaker = 'spend'
  park(task, 'spend')
  leave_serial_queue(task)
  if task.latest and is_latest(task) then redis.call('HDEL', K.latest_tasks, task.latest) end
  report_outcome(task, 'lost')
end

local earlier = stored_reply(header.key, header.body)
if earlier then
  for number in string.gmatch(earlier, '%d+') do
    if renew_lease('task', number, token, lease_micros) then
      add_to_reply(load_task(tonumber(number)))
    end
  end
  if #result == 2 then result[1] = 'left' end
  return result
end
if not agent then return { 'unknown', 0 } end

local presence = load_lease('worker', worker)
if presence and presence.payload == '' then return { 'left', 0 } end
ensure_versions(name, agent)
local version = join_version(name, agent, worker, ARGV[8], presence_micros)
if not version then return { 'outdated', 0 } end
if not presence then
  grant_lease('worker', worker, { token = worker, watched = true, payload = name }, presence_micros)
  redis.call('ZADD', K.workers, 0, name .. '\n' .. worker)
  notify('presence')
end

if requeue_unhandled(name, agent) then return { '', 1 } end
if agent.unjudged > 0 then return result end
local spent_for = update_spend_breaker(name, agent)
if spent_for then return { '', spent_for } end
local breaker = redis.call('HGET', K.failure_breakers, name)
if breaker then
  local open_for = tonumber(string.match(breaker, '%d+$')) - now()
  if open_for > 0 or agent.probe then return { '', math.max(open_for, 0) } end
  limit = 1
end

-- Returns true if the task is not for this worker to run, and has left its place in the queue.
local function skip(task)
  if task.latest and task.failures > 0 and not is_latest(task) then
    close_task(task, 'done', 'superseded')
  elseif drop_demoted(task) then
    close_task(task, 'done', 'demoted')
  elseif max_chain_spend > 0 and chain_spent(task) >= max_chain_spend then
    park_for_spend(task)
  else
    return route_elsewhere(task, agent, version)
  end
  return true
end

local taken, skipped = {}, 0
while #taken < limit and bytes_left > 0 do
  local number = first_queued(name, agent, version)
  if not number then break end
  if skipped == MAX_SKIPPED then
    result[2] = 1
    break
  end
  local task = load_task(number)
  if skip(task) then
    skipped = skipped + 1
  else
    if agent.interval then
      local next_at = tonumber(agent.next_at) or 0
      if next_at > now() then
        result[2] = next_at - now()
        break
      end
      agent.next_at = int(now() + agent.interval * 1000)
      save_agent(name, agent)
    end
    if breaker then
      agent.probe = task.number
      save_agent(name, agent)
    end
    set_state(task, 'running')
    task.deliveries, task.generation = (task.deliveries or 0) + 1, agent.generation
    task.attempt, task.woken = task.failures + task.losses + (task.earlier or 0) + 1, nil
    grant_lease('task', int(task.number), { token = token, watched = true,
      payload = int(task.chain) .. ' ' .. (task.promotions or '') }, lease_micros)
    taken[#taken + 1] = int(task.number)
    add_to_reply(task)
  end
  save_task(task)
end
if #taken > 0 then store_reply(header.key, header.body, table.concat(taken, ' ')) end
return result
