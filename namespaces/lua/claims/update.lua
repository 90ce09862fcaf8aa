-- Renews, finishes or releases a claim, on all its keys at once.
-- ARGV: the write header, the token, 'renew' | 'done' | 'release', microseconds, the result, then
--   the keys.
-- include: write claim_changes

return write_once(function(header)
  local token, change, result = ARGV[2], ARGV[3], ARGV[5]
  local holder = token .. ' ' .. header.source

  local function is_free(key)
    return lease_is_free('claim', key, token)
  end

  local keys = {}
  for i = 6, #ARGV do
    local key = stored_claim_key(ARGV[i])
    local lease = redis.call('HGET', K.claims, key) == holder and held_lease('claim', key, token)
    local is_overtaken = lease and change ~= 'release' and lease.ends <= now()
      and is_path_token(token) and overlaps_held_path(ARGV[i], is_free)
    if lease and not is_overtaken then
      keys[#keys + 1] = key
    elseif change ~= 'release' then
      raise('lease_lost', 'The claim is no longer yours: it has ended, or its lease ran out and '
        .. 'another agent took the key. Stop this piece of work; renew() keeps a claim.')
    end
  end

  if change == 'done' then require_space(header, #keys * #result) end
  for _, key in ipairs(keys) do
    if change == 'renew' then
      renew_lease('claim', key, token, tonumber(ARGV[4]))
      if is_path_token(token) then redis.call('ZADD', K.claimed_paths, 0, key) end
    elseif change == 'done' then
      drop_lease('claim', key)
      redis.call('ZREM', K.claimed_paths, key)
      redis.call('HSET', K.claim_results, key, result)
      add_bytes(#result)
      append_claim_event('done', key, holder)
    else
      delete_claim(key)
      append_claim_event('released', key, holder)
    end
  end
end)
