-- How agents stand.
-- ARGV: their names.
-- Returns: the time; then for each its processes, its failure breaker or '', and its tasks that
--   are ready, running, waiting, done, parked and dead.
-- keys: workers tasks_by_state failure_breakers
-- flags: no-writes

local function count(key, prefix)
  return redis.call('ZLEXCOUNT', key, '[' .. prefix, '(' .. prefix .. '\255')
end

local result = { now() }
for _, name in ipairs(ARGV) do
  local standing = {
    count(K.workers, name .. '\n'), redis.call('HGET', K.failure_breakers, name) or '',
  }
  for _, state in ipairs({ 'ready', 'running', 'waiting', 'done', 'parked', 'dead' }) do
    standing[#standing + 1] = count(K.tasks_by_state, state .. '\n' .. name .. '\n')
  end
  result[#result + 1] = standing
end
return result
