-- Moves the board's clock forward.
-- ARGV: the stamp, microseconds.
-- Returns: the new time.
-- keys: agents
-- include: write

return once(function()
  local micros = tonumber(ARGV[2])
  -- A heartbeat would have renewed these meanwhile. A claim has none, and so runs out.
  local names = redis.call('HKEYS', K.leases)
  for _, name in ipairs(names) do
    local kind, id = string.match(name, '^(%S+) (.*)$')
    local lease = lease_of(kind, id)
    if kind ~= 'claim' and lease.ends > now() then
      grant_lease(kind, id, lease, lease.ends - now() + micros)
    end
  end
  redis.call('HSET', K.meta, 'skew', int(board().skew + micros))
  notify('timers')
  for _, agent in ipairs(redis.call('HKEYS', K.agents)) do notify('tasks ' .. agent) end
  return int(now() + micros)
end)
