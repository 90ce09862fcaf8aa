-- Commits the controller's decisions together with its cursor, so that each takes effect once.
-- KEYS: after the declared ones, those that `writes` names by position.
-- ARGV: one JSON object; see commits.py.
-- Returns: '' or why nothing was written.
-- include: log log_reader lease revisions size tasks held_tasks
-- include: topic_sections demotions
-- flags: allow-oom

local commit = cjson.decode(ARGV[1])
if not held_lease('controller', '', commit.token) then return 'lease' end
local cursor, commits, restored_seq, dispatched =
  unpack(redis.call('HMGET', K.meta, 'cursor', 'commits', 'restored_seq', 'dispatched'))
-- A commit need not move the cursor, so commits are counted too.
if (tonumber(cursor) or 0) ~= commit.previous or (tonumber(commits) or 0) ~= commit.number then
  return 'cursor'
end
if revision('erasures') - revision('other_erasures') ~= commit.erasures then return 'erasures' end
-- The input may have been read from a primary whose last writes a failover has since undone.
if commit.epoch > 0 and time_at(commit.cursor) ~= commit.epoch then return 'failover' end
for i, handled in ipairs(commit.outcomes) do
  local stored = redis.call('LINDEX', K.task_outcomes, i - 1) or '[]'
  local number, _, _, outcome = unpack(cjson.decode(stored))
  if number ~= handled[1] or outcome ~= handled[2] then return 'failover' end
end

for _, write in ipairs(commit.writes) do
  local command, key, arguments = unpack(write)
  call_chunked(command, KEYS[DECLARED + key], arguments)
end
list_topics(commit.listed, commit.number + 1)
for _, timer in ipairs(commit.fired) do pop_due_timer(unpack(timer)) end
for _, timer in ipairs(commit.timers) do
  local kind, id, due = unpack(timer)
  if due > 0 then set_timer(kind, id, due) else clear_timer(kind, id) end
end
for _, event in ipairs(commit.events) do
  local seq = append_event(unpack(event))
  if event[2].demoted then record_demotion(event[2].demoted, seq) end
end
drop_outcomes(#commit.outcomes)
for _, task in ipairs(commit.tasks) do
  create_task(task)
  if restored_seq then hold_if_restored(task, tonumber(restored_seq)) end
end
for _, signal in ipairs(commit.signals) do notify(signal) end
if commit.bytes ~= 0 then add_bytes(commit.bytes) end
redis.call('HSET', K.meta, 'cursor', int(commit.cursor), 'commits', int(commit.number + 1),
  'busy', commit.busy)
if commit.dispatched < commit.cursor then
  redis.call('HSET', K.meta, 'dispatched', int(commit.dispatched))
elseif dispatched then
  redis.call('HDEL', K.meta, 'dispatched')
end
notify('progress')
return ''
