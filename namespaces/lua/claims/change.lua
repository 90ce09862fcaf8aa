-- Renews, finishes or releases a claim.
-- ARGV: the stamp, the key, the token, 'renew' | 'done' | 'release', microseconds, the result.
-- keys: claims claims_in_order claim_results
-- include: write

return once(function(stamp)
  local key, token, change = ARGV[2], ARGV[3], ARGV[4]
  if not held_lease('claim', key, token)
    or redis.call('HGET', K.claims, key) ~= token .. ' ' .. stamp.source then
    if change == 'release' then return end
    refuse('lease_lost', 'The claim is no longer yours: it has ended, or its lease ran out and '
      .. 'another agent took the key. Stop this piece of work; renew() keeps a claim.')
  end
  if change == 'renew' then
    renew_lease('claim', key, token, tonumber(ARGV[5]))
  elseif change == 'done' then
    need_room(stamp, #ARGV[6])
    drop_lease('claim', key)
    redis.call('HSET', K.claim_results, key, ARGV[6])
    charge(#ARGV[6])
  else
    drop_lease('claim', key)
    redis.call('HDEL', K.claims, key)
    redis.call('ZREM', K.claims_in_order, key)
    charge(-CLAIM_BYTES - 3 * #key)
  end
end)
