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

-- Counts an erasure of what the controller never caches or copies: a memory, or part of a run.
local function count_erasure_outside_topics()
  redis.call('HINCRBY', K.revisions, 'erasures', 1)
  bump_revision('other_erasures')
end

-- Sets a revision to the time, so that it does not repeat even after a failover has undone it.
local function stamp_revision(name)
  redis.call('HSET', K.revisions, name, int(math.max(now(), revision(name) + 1)))
end
