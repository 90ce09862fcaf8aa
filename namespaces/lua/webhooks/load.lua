-- Reads webhooks.
-- ARGV: their ids; none for all.
-- Returns: the time; then for each that exists its id, record and state, and 1 if it is held.
-- include: webhooks
-- flags: no-writes

local result = { now() }
for _, id in ipairs(#ARGV > 0 and ARGV or redis.call('HKEYS', K.webhooks)) do
  local record = redis.call('HGET', K.webhooks, id)
  if record then
    result[#result + 1] =
      { id, record, redis.call('HGET', K.webhook_states, id), is_webhook_held(id) and 1 or 0 }
  end
end
return result
