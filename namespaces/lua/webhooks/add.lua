-- Stores a webhook.
-- ARGV: the write header, its id, its record, the seq to start after or '', the most webhooks.
-- Returns: its id.
-- include: write webhooks log_reader

return write_once(function(header)
  local id, record, after = ARGV[2], ARGV[3], tonumber(ARGV[4]) or board().seq
  if redis.call('HLEN', K.webhooks) >= tonumber(ARGV[5]) then
    raise('limit_exceeded', 'A board may have ' .. ARGV[5] .. ' webhooks. Remove one first.',
      { limit = 'webhooks' })
  end
  if after > board().seq or after < first_seq() - 1 then
    raise('invalid_input', 'after must be a seq from ' .. int(first_seq() - 1) .. ' to '
      .. int(board().seq) .. ', which is what the log holds.', { field = 'after' })
  end
  require_space(header, WEBHOOK_BYTES + #record)
  add_bytes(WEBHOOK_BYTES + #record)
  redis.call('HSET', K.webhooks, id, record)
  save_webhook_state(id, { created = int(now()), after = after })
  notify('webhooks')
  return id
end)
