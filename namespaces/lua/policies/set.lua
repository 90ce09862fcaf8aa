-- Sets or removes the policy of an attribute pattern. Setting the same policy again does nothing.
-- ARGV: the write header, the pattern, the policy or '' to remove it, the event's data or '', the
--   revision that the policies must have or ''.
-- keys: policies policy_records
-- include: write revisions

return write_once(function(header)
  local pattern, record = ARGV[2], ARGV[3]
  if ARGV[5] ~= '' and tonumber(ARGV[5]) ~= revision('policies') then
    raise('version_mismatch', 'A policy has changed since you read them, so none was set. Read them '
      .. 'again.', { field = 'if_revision' })
  end
  local current = redis.call('HGET', K.policies, pattern)
  if record == '' then
    if not current then
      raise('not_found', 'The board has set no policy for that pattern. policies() lists them; '
        .. "one from the server's config file is removed there.")
    end
    append_event('policy.removed', { source = header.source, ref = current })
    redis.call('HDEL', K.policies, pattern)
    stamp_revision('policies')
  elseif not current or redis.call('HGET', K.policy_records, current) ~= record then
    require_space(header, #record)
    local seq = int(board().seq + 1)
    local data = ARGV[4] ~= '' and ARGV[4] or nil
    append_event('policy.set', { source = header.source, ref = seq, data = data })
    redis.call('HSET', K.policy_records, seq, record)
    redis.call('HSET', K.policies, pattern, seq)
    stamp_revision('policies')
    add_bytes(#record)
  end
end)
