-- Removes an agent, and discards a batch of its unfinished tasks.
-- ARGV: the write header, the agent's name.
-- Returns: 'more' if tasks may be left.
-- keys: agents agents_since failure_breakers failure_streaks
-- include: write tasks agent_versions
-- flags: allow-oom

local name, BATCH_SIZE = ARGV[2], 500

write_once(function()
  local record = redis.call('HGET', K.agents, name)
  if not record then
    raise('not_found', 'The board has no agent "' .. name .. '". See: blackboard agents.')
  end
  add_bytes(-#record)
  local state = cjson.decode(redis.call('HGET', K.agent_states, name))
  for _, version in ipairs(state.versions or {}) do delete_version(name, version) end
  clear_timer('versions', name)
  for _, key in ipairs({ K.agents, K.agents_since, K.agent_states, K.failure_breakers,
    K.failure_streaks }) do
    redis.call('HDEL', key, name)
  end
  bump_revision('agents')
end)

if load_agent(name) then return '' end
for _, state in ipairs({ 'waiting', 'ready', 'running', 'parked', 'dead' }) do
  local members = with_prefix(K.tasks_by_state, state .. '\n' .. name .. '\n', BATCH_SIZE)
  for _, member in ipairs(members) do discard_task(number_at_end(member)) end
  if #members > 0 then return 'more' end
end
return ''
