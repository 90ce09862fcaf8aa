-- The board's timers. A member is "<kind> <id>", and its score is the time when it is due.
-- keys: timers

local earliest

local function set_timer(kind, id, due)
  earliest = earliest
    or tonumber(redis.call('ZRANGE', K.timers, 0, 0, 'WITHSCORES')[2]) or math.huge
  redis.call('ZADD', K.timers, int(due), kind .. ' ' .. id)
  -- The controller sleeps until the earliest timer that it knows of.
  if due < earliest then notify('timers') end
end

local function clear_timer(kind, id)
  redis.call('ZREM', K.timers, kind .. ' ' .. id)
end

-- If the timer is due, clears it and returns true. So it fires once, and not if it was postponed.
local function pop_due_timer(kind, id)
  local due = redis.call('ZSCORE', K.timers, kind .. ' ' .. id)
  if not due or tonumber(due) > now() then return false end
  clear_timer(kind, id)
  return true
end
