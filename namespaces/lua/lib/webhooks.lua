-- Webhooks. `webhooks` maps an id to { url, types, secret, by }, which never changes.
-- `webhook_states` maps it to the rest, with times in microseconds, as text:
--   created
--   after: its cursor, the seq up to which it has sent what it should
--   delivered, missed: messages that were accepted, and events that were trimmed before their turn
--   failures, error, retry_at: its breaker, after a failed attempt
--   is_disabled: the receiver has answered that it is gone
-- keys: webhooks webhook_states held

local WEBHOOK_BYTES = 400

local function load_webhook_state(id)
  local stored = redis.call('HGET', K.webhook_states, id)
  return stored and cjson.decode(stored) or nil
end

local function save_webhook_state(id, state)
  redis.call('HSET', K.webhook_states, id, cjson.encode(state))
end

local function is_webhook_held(id)
  return redis.call('HEXISTS', K.held, 'webhook ' .. id) == 1
end

-- The state, unless the webhook has moved from the cursor `after`, or was removed or restored.
local function webhook_state_at(id, after)
  local state = load_webhook_state(id)
  return state and state.after == tonumber(after) and not is_webhook_held(id) and state or nil
end

-- Holds a restored board's webhooks, and moves them past its log, which the original may have
-- sent. Returns their number.
local function hold_webhooks()
  local ids = redis.call('HKEYS', K.webhooks)
  for _, id in ipairs(ids) do
    local state = load_webhook_state(id)
    state.after, state.retry_at = board().seq, nil
    save_webhook_state(id, state)
    redis.call('HSET', K.held, 'webhook ' .. id, '')
  end
  notify('webhooks')
  return #ids
end
