-- Counters that invalidate the caches of the controller and the gateways. A change of 'erasures'
-- makes them drop all cached content, and fails any commit that was decided before it.
-- keys: revisions

local function bump_revision(name)
  notify('log')
  return redis.call('HINCRBY', K.revisions, name, 1)
end

local function revision(name)
  return tonumber(redis.call('HGET', K.revisions, name)) or 0
end
