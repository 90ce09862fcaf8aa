-- Counters that tell the controller and the gateways that what they cache has changed.
-- A change of 'erasures' makes them drop all content, and fails a commit decided before it.
-- keys: revisions

local function revise(name)
  notify('log')
  return redis.call('HINCRBY', K.revisions, name, 1)
end

local function revision(name)
  return tonumber(redis.call('HGET', K.revisions, name)) or 0
end
