-- Counts a failed attempt of a webhook.
-- ARGV: its id, its cursor, the cause, the microseconds until the next attempt or '' for never.
-- include: webhooks
-- flags: allow-oom

local state, pause = webhook_state_at(ARGV[1], ARGV[2]), tonumber(ARGV[4])
if not state then return end
state.failures, state.error = (state.failures or 0) + 1, ARGV[3]
state.retry_at, state.is_disabled = pause and int(now() + pause), not pause
save_webhook_state(ARGV[1], state)
