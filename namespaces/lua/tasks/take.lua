-- Leases an agent's next tasks to one of its processes, and notes that the process is there.
-- ARGV: the stamp, the worker, the lease's token, its microseconds, most tasks, the microseconds
--   for which the worker counts as present.
-- Returns: 'unknown', 'left' or ''; the microseconds until more may be had, or 0; then each
--   task's record and the log entries that woke it.
-- keys: workers failure_breakers
-- include: write tasks log_reading
-- flags: allow-oom

local stamp, worker, token = cjson.decode(ARGV[1]), ARGV[2], ARGV[3]
local name, most, budget = stamp.source, tonumber(ARGV[5]), 4 * 1024 * 1024
local agent = agent_state(name)
local result = { '', 0 }

local function hand_over(task)
  local items = {}
  for seq in string.gmatch(task.seqs, '%d+') do
    items[#items + 1] = redis.call('XRANGE', K.log, seq, seq)[1]
  end
  result[#result + 1] = cjson.encode(task)
  -- A task goes whole. The controller keeps a batch small enough for that.
  result[#result + 1] = with_observations(items, math.huge)
  budget = budget - #result[#result]
end

local earlier = earlier_reply(stamp.key, stamp.body)
if earlier then
  for number in string.gmatch(earlier, '%d+') do
    if renew_lease('task', number, token, tonumber(ARGV[4])) then
      hand_over(load_task(tonumber(number)))
    end
  end
  if #result == 2 then result[1] = 'left' end
  return result
end
if not agent then return { 'unknown', 0 } end

local presence = lease_of('worker', worker)
if presence and presence.cargo == '' then return { 'left', 0 } end
if not presence then
  grant_lease('worker', worker, { token = worker, watched = true, cargo = name }, tonumber(ARGV[6]))
  redis.call('ZADD', K.workers, 0, name .. '\n' .. worker)
  notify('presence')
end

if agent.unjudged > 0 then return result end
local breaker = redis.call('HGET', K.failure_breakers, name)
if breaker then
  local closed_for = tonumber(string.match(breaker, '%d+$')) - now()
  if closed_for > 0 or agent.probe then return { '', math.max(closed_for, 0) } end
  most = 1
end

local taken = {}
while #taken < most and budget > 0 do
  local member = with_prefix(K.task_queue, name .. '\n', 1)[1]
  if not member then break end
  local task = load_task(tonumber(string.sub(member, -12), 16))
  if task.latest and task.failures > 0 and not is_latest(task) then
    close_task(task, 'done', 'superseded')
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
    task.deliveries = (task.deliveries or 0) + 1
    task.attempt, task.woken = task.failures + task.losses + (task.earlier or 0) + 1, nil
    grant_lease('task', int(task.number), { token = token, watched = true,
      cargo = int(task.chain) .. ' ' .. (task.promotions or '') }, tonumber(ARGV[4]))
    taken[#taken + 1] = int(task.number)
    hand_over(task)
  end
  save_task(task)
end
if #taken > 0 then store_reply(stamp.key, stamp.body, table.concat(taken, ' ')) end
return result
