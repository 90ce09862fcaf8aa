-- The one kind of lease, for controllers, tasks, claims and runs.
-- A lease is named by kind and id, and held by a random token. Its holder is fenced out when
-- the lease is dropped or taken over, not by the clock alone. A watched lease has a timer of its
-- own kind and id, due when it ends.
-- keys: leases
-- include: timers

-- The lease as { token, ends, watched, cargo }, or nil.
local function lease_of(kind, id)
  local stored = redis.call('HGET', K.leases, kind .. ' ' .. id)
  if not stored then return nil end
  local token, ends, watched, cargo = string.match(stored, '^(%S+) (%d+) (%d) (.*)$')
  return { token = token, ends = tonumber(ends), watched = watched == '1', cargo = cargo }
end

-- Gives the lease to `lease.token` for `micros`, whoever had it.
local function grant_lease(kind, id, lease, micros)
  local ends = now() + micros
  redis.call('HSET', K.leases, kind .. ' ' .. id, lease.token .. ' ' .. int(ends) .. ' '
    .. (lease.watched and '1' or '0') .. ' ' .. (lease.cargo or ''))
  if lease.watched then set_timer(kind, id, ends) end
end

-- Whether `token` could take the lease now: it is nobody's, has ended, or is its own.
local function lease_is_free(kind, id, token)
  local lease = lease_of(kind, id)
  return not lease or lease.ends <= now() or lease.token == token
end

-- The lease if `token` holds it, else nil.
local function held_lease(kind, id, token)
  local lease = lease_of(kind, id)
  return lease and lease.token == token and lease or nil
end

local function renew_lease(kind, id, token, micros)
  local lease = held_lease(kind, id, token)
  if lease then grant_lease(kind, id, lease, micros) end
  return lease ~= nil
end

local function drop_lease(kind, id)
  redis.call('HDEL', K.leases, kind .. ' ' .. id)
  clear_timer(kind, id)
end
