-- Sets or removes the policy of an attribute pattern. Setting it as it is changes nothing.
-- ARGV: the stamp, the pattern, the policy or '' to remove it.
-- keys: policies policy_records
-- include: write

return once(function(stamp)
  local pattern, record = ARGV[2], ARGV[3]
  local current = redis.call('HGET', K.policies, pattern)
  if record == '' then
    if not current then
      refuse('not_found', 'The board has set no policy for that pattern. policies() lists them; '
        .. "one from the server's config file is removed there.")
    end
    append('policy.removed', { source = stamp.source, ref = current })
    redis.call('HDEL', K.policies, pattern)
  elseif not current or redis.call('HGET', K.policy_records, current) ~= record then
    need_room(stamp, #record)
    local seq = int(append('policy.set', { source = stamp.source, ref = int(board().seq + 1) }))
    redis.call('HSET', K.policy_records, seq, record)
    redis.call('HSET', K.policies, pattern, seq)
    charge(#record)
  end
end)
