-- Stores an agent's triggers.
-- ARGV: the write header, the agent's record, and its settings (see lib/agents.lua).
-- keys: agents agents_since
-- include: write agents revisions spend_breaker

return write_once(function(header)
  local name, settings = header.source, cjson.decode(ARGV[3])
  local earlier = redis.call('HGET', K.agents, name)
  if earlier == ARGV[2] then return end
  require_space(header, #ARGV[2])
  add_bytes(#ARGV[2] - (earlier and #earlier or 0))
  local state = load_agent(name) or { unjudged = 0 }
  -- The next task may start one new interval after the last one did.
  local last_start = state.next_at and state.interval and state.next_at - state.interval * 1000
  state.next_at = last_start and settings.interval and int(last_start + settings.interval * 1000)
  for _, field in ipairs({ 'attempts', 'backoff', 'max_backoff', 'interval', 'max_spend',
    'spend_period' }) do
    state[field] = settings[field]
  end
  save_agent(name, state)
  update_spend_breaker(name, state)
  redis.call('HSET', K.agents, name, ARGV[2])
  -- Changed triggers also apply to events that the controller has not reached, so none is missed.
  redis.call('HSETNX', K.agents_since, name, int(board().seq))
  bump_revision('agents')
  notify('tasks ' .. name)
end)
