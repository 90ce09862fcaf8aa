-- Reads the status of agents.
-- ARGV: their names.
-- Returns: the time; then for each agent its number of workers, its failure breaker or '', its
--   state or '{}', and its numbers of ready, running, waiting, done, parked and dead tasks.
-- keys: workers tasks_by_state failure_breakers agent_states
-- flags: no-writes

local function count(key, prefix)
  return redis.call('ZLEXCOUNT', key, '[' .. prefix, '(' .. prefix .. '\255')
end

local result = { now() }
for _, name in ipairs(ARGV) do
  local status = {
    count(K.workers, name .. '\n'), redis.call('HGET', K.failure_breakers, name) or '',
    redis.call('HGET', K.agent_states, name) or '{}',
  }
  for _, state in ipairs({ 'ready', 'running', 'waiting', 'done', 'parked', 'dead' }) do
    status[#status + 1] = count(K.tasks_by_state, state .. '\n' .. name .. '\n')
  end
  result[#result + 1] = status
end
return result
