-- Leases, for controllers, workers, tasks, claims, runs and snapshots.
-- A lease has a kind and an id, and is held by a random token. Expiry alone does not fence the
-- holder out: the lease must be dropped or taken over. A watched lease has a timer of the same kind
-- and id, which is due when the lease expires.
-- keys: leases
-- include: timers

-- Returns { token, ends, watched, payload }, or nil.
local function load_lease(kind, id)
  local stored = redis.call('HGET', K.leases, kind .. ' ' .. id)
  if not stored then return nil end
  local token, ends, watched, payload = string.match(stored, '^(%S+) (%d+) (%d) (.*)$')
  return { token = token, ends = tonumber(ends), watched = watched == '1', payload = payload }
end

-- Gives the lease to `lease.token` for `micros`, even if another token holds it.
local function grant_lease(kind, id, lease, micros)
  local ends = now() + micros
  redis.call('HSET', K.leases, kind .. ' ' .. id, lease.token .. ' ' .. int(ends) .. ' '
    .. (lease.watched and '1' or '0') .. ' ' .. (lease.payload or ''))
  if lease.watched then set_timer(kind, id, ends) end
end

-- Whether `token` could take the lease: nobody holds it, it has expired, or `token` holds it.
local function lease_is_free(kind, id, token)
  local lease = load_lease(kind, id)
  return not lease or lease.ends <= now() or lease.token == token
end

-- The lease if `token` holds it, else nil.
local function held_lease(kind, id, token)
  local lease = load_lease(kind, id)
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
