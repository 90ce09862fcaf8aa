-- Claims the first key that is free and not done, or else all the keys or none.
-- ARGV: the write header, a token, microseconds, 'first' | 'all', then the keys.
-- Returns: "<the first key's position> <token> <when the lease ends>", or '' if there is none.
-- include: write claim_changes

-- A claim made in a task has the task and its lease as payload. The task's next delivery may take
-- it over; otherwise it would find the key claimed, and finish with the work undone.
local function is_from_earlier_delivery(header, key)
  local lease = header.task and load_lease('claim', key)
  if not lease then return false end
  local task, token = string.match(lease.payload, '^(%d+) (.*)$')
  return task == header.task and token ~= header.lease
end

return write_once(function(header)
  local token, micros, wants_all = ARGV[2], tonumber(ARGV[3]), ARGV[4] == 'all'
  local holder = token .. ' ' .. header.source

  local function is_free(key)
    return lease_is_free('claim', key, token) or is_from_earlier_delivery(header, key)
  end

  local chosen, position, bytes = {}, nil, 0
  for i = 5, #ARGV do
    local key = stored_claim_key(ARGV[i])
    if redis.call('HEXISTS', K.claim_results, key) == 0 and is_free(key)
      and not (is_path_token(token) and overlaps_held_path(ARGV[i], is_free)) then
      chosen[#chosen + 1], position, bytes = key, position or i - 5, bytes + CLAIM_BYTES + 4 * #key
      if not wants_all then break end
    elseif wants_all then
      return
    end
  end
  if not position then return end

  require_space(header, bytes)
  for _, key in ipairs(chosen) do
    expire_claim(key)
    grant_lease('claim', key, { token = token, watched = true,
      payload = header.task and header.task .. ' ' .. header.lease }, micros)
    redis.call('HSET', K.claims, key, holder)
    if redis.call('ZADD', K.claims_in_order, 0, key) == 1 then add_bytes(CLAIM_BYTES + 3 * #key) end
    if is_path_token(token) then redis.call('ZADD', K.claimed_paths, 0, key) end
    append_claim_event('taken', key, holder)
  end
  return int(position) .. ' ' .. token .. ' ' .. int(now() + micros)
end)
