-- Moves the board's clock forward.
-- ARGV: the write header, microseconds.
-- Returns: the new time.
-- keys: agents
-- include: write

return write_once(function()
  local micros = tonumber(ARGV[2])
  -- Heartbeats would have renewed these leases meanwhile. A claim has no heartbeat, so it expires.
  local names = redis.call('HKEYS', K.leases)
  for _, name in ipairs(names) do
    local kind, id = string.match(name, '^(%S+) (.*)$')
    local lease = load_lease(kind, id)
    if kind ~= 'claim' and lease.ends > now() then
      grant_lease(kind, id, lease, lease.ends - now() + micros)
    end
  end
  redis.call('HSET', K.meta, 'skew', int(board().skew + micros))
  notify('timers')
  for _, agent in ipairs(redis.call('HKEYS', K.agents)) do notify('tasks ' .. agent) end
  return int(now() + micros)
end)
