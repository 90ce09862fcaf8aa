-- Claims the first key that is free and not done.
-- ARGV: the write header, a token, microseconds, then the keys.
-- Returns: "<the key's position> <token> <when the lease ends>", or '' if there is none.
-- include: write claims

-- A claim made in a task has the task and its lease as payload. The task's next delivery may take
-- it over; otherwise it would find the key claimed, and finish with the work undone.
local function is_from_earlier_delivery(header, key)
  local lease = header.task and load_lease('claim', key)
  if not lease then return false end
  local task, token = string.match(lease.payload, '^(%d+) (.*)$')
  return task == header.task and token ~= header.lease
end

return write_once(function(header)
  local token, micros = ARGV[2], tonumber(ARGV[3])
  for i = 4, #ARGV do
    local key = stored_claim_key(ARGV[i])
    if redis.call('HEXISTS', K.claim_results, key) == 0
      and (lease_is_free('claim', key, token) or is_from_earlier_delivery(header, key)) then
      local bytes = CLAIM_BYTES + 3 * #key
      require_space(header, bytes)
      grant_lease('claim', key,
        { token = token, payload = header.task and header.task .. ' ' .. header.lease }, micros)
      redis.call('HSET', K.claims, key, token .. ' ' .. header.source)
      if redis.call('ZADD', K.claims_in_order, 0, key) == 1 then add_bytes(bytes) end
      return int(i - 4) .. ' ' .. token .. ' ' .. int(now() + micros)
    end
  end
end)
