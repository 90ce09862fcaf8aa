-- Commits the controller's decisions together with its cursor, so that each takes effect once.
-- KEYS: after the declared ones, those that `writes` names by position.
-- ARGV: one JSON object; see commits.py.
-- Returns: '' or why nothing was written.
-- include: log log_reading lease revisions size tasks
-- flags: allow-oom

local commit = cjson.decode(ARGV[1])
if not held_lease('controller', '', commit.token) then return 'lease' end
local last = redis.call('HMGET', K.meta, 'cursor', 'commits')
-- A turn need not move the cursor, so commits are counted too.
if (tonumber(last[1]) or 0) ~= commit.previous or (tonumber(last[2]) or 0) ~= commit.number then
  return 'cursor'
end
if revision('erasures') ~= commit.erasures then return 'erasures' end
-- The turn may have been read from a primary whose last writes a failover has since undone.
if commit.epoch > 0 and time_at(commit.cursor) ~= commit.epoch then return 'failover' end
for at, judged in ipairs(commit.outcomes) do
  local outcome = cjson.decode(redis.call('LINDEX', K.task_outcomes, at - 1) or '[]')
  if outcome[1] ~= judged[1] or outcome[4] ~= judged[2] then return 'failover' end
end

for _, write in ipairs(commit.writes) do
  call_many(write[1], KEYS[DECLARED + write[2]], write[3])
end
for _, timer in ipairs(commit.fired) do take_timer(timer[1], timer[2]) end
for _, timer in ipairs(commit.timers) do
  if timer[3] > 0 then set_timer(timer[1], timer[2], timer[3]) else clear_timer(timer[1], timer[2]) end
end
for _, event in ipairs(commit.events) do append(event[1], event[2]) end
drop_outcomes(#commit.outcomes)
for _, task in ipairs(commit.tasks) do enqueue(task) end
for _, signal in ipairs(commit.signals) do notify(signal) end
if commit.bytes ~= 0 then charge(commit.bytes) end
redis.call('HSET', K.meta, 'cursor', int(commit.cursor), 'commits', int(commit.number + 1),
  'busy', commit.busy)
notify('progress')
return ''
