-- Claims the first key that is free and not done.
-- ARGV: the stamp, a token, microseconds, then the keys.
-- Returns: "<the key's position> <token> <when the lease ends>", or '' if there is none.
-- keys: claims claims_in_order claim_results
-- include: write

-- A claim made in a task has the task and its lease as cargo. Were it closed to the task's next
-- delivery, that would find the key taken, and end with the work undone.
local function is_left_over(stamp, key)
  local lease = stamp.task and lease_of('claim', key)
  if not lease then return false end
  local task, token = string.match(lease.cargo, '^(%d+) (.*)$')
  return task == stamp.task and token ~= stamp.lease
end

return once(function(stamp)
  local token, micros = ARGV[2], tonumber(ARGV[3])
  for at = 4, #ARGV do
    local key = ARGV[at]
    if redis.call('HEXISTS', K.claim_results, key) == 0
      and (lease_is_free('claim', key, token) or is_left_over(stamp, key)) then
      need_room(stamp, CLAIM_BYTES + 3 * #key)
      grant_lease('claim', key,
        { token = token, cargo = stamp.task and stamp.task .. ' ' .. stamp.lease }, micros)
      redis.call('HSET', K.claims, key, token .. ' ' .. stamp.source)
      if redis.call('ZADD', K.claims_in_order, 0, key) == 1 then charge(CLAIM_BYTES + 3 * #key) end
      return int(at - 4) .. ' ' .. token .. ' ' .. int(now() + micros)
    end
  end
end)
