-- Removes a webhook.
-- ARGV: the write header, its id.
-- include: write webhooks
-- flags: allow-oom

return write_once(function()
  local id = ARGV[2]
  local size = redis.call('HSTRLEN', K.webhooks, id)
  -- The message leaves out what was given, which may be the URL.
  if size == 0 then
    raise('not_found', 'The board has no webhook with this id. See: blackboard webhook.')
  end
  add_bytes(-WEBHOOK_BYTES - size)
  redis.call('HDEL', K.webhooks, id)
  redis.call('HDEL', K.webhook_states, id)
  redis.call('HDEL', K.held, 'webhook ' .. id)
  drop_lease('webhook', id)
  notify('webhooks')
end)
