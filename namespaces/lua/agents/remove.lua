-- Removes an agent, and discards some of its unfinished tasks.
-- ARGV: the stamp, the agent's name.
-- Returns: 'more' if tasks may be left.
-- keys: agents agents_since failure_breakers failure_streaks
-- include: write tasks revisions
-- flags: allow-oom

local name, SLICE = ARGV[2], 500

once(function()
  local record = redis.call('HGET', K.agents, name)
  if not record then
    refuse('not_found', 'The board has no agent "' .. name .. '". See: blackboard agents.')
  end
  charge(-#record)
  for _, key in ipairs({ K.agents, K.agents_since, K.agent_states, K.failure_breakers,
    K.failure_streaks }) do
    redis.call('HDEL', key, name)
  end
  revise('agents')
end)

if agent_state(name) then return '' end
for _, state in ipairs({ 'waiting', 'ready', 'running', 'parked', 'dead' }) do
  local members = with_prefix(K.tasks_by_state, state .. '\n' .. name .. '\n', SLICE)
  for _, member in ipairs(members) do withdraw_task(tonumber(string.sub(member, -12), 16)) end
  if #members > 0 then return 'more' end
end
return ''
