-- Renews, finishes or releases a claim.
-- ARGV: the write header, the key, the token, 'renew' | 'done' | 'release', microseconds, the
--   result.
-- include: write claims

return write_once(function(header)
  local key, token, change = stored_claim_key(ARGV[2]), ARGV[3], ARGV[4]
  if not held_lease('claim', key, token)
    or redis.call('HGET', K.claims, key) ~= token .. ' ' .. header.source then
    if change == 'release' then return end
    raise('lease_lost', 'The claim is no longer yours: it has ended, or its lease ran out and '
      .. 'another agent took the key. Stop this piece of work; renew() keeps a claim.')
  end
  if change == 'renew' then
    renew_lease('claim', key, token, tonumber(ARGV[5]))
  elseif change == 'done' then
    require_space(header, #ARGV[6])
    drop_lease('claim', key)
    redis.call('HSET', K.claim_results, key, ARGV[6])
    add_bytes(#ARGV[6])
  else
    drop_lease('claim', key)
    redis.call('HDEL', K.claims, key)
    redis.call('ZREM', K.claims_in_order, key)
    add_bytes(-CLAIM_BYTES - 3 * #key)
  end
end)
