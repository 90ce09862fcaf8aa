-- Moves a webhook's cursor, and closes its breaker.
-- ARGV: its id; the cursor that was read; the new seq, and that entry's time; 1 if a message was
--   delivered; the number of events that were missed.
-- Returns: 1 if it moved.
-- include: webhooks log_reader
-- flags: allow-oom

local id, seq = ARGV[1], tonumber(ARGV[3])
local state = webhook_state_at(id, ARGV[2])
-- The entry may have been read from a primary whose last writes a failover has since undone.
if not state or (seq >= first_seq() and time_at(seq) ~= tonumber(ARGV[4])) then return 0 end
state.after, state.failures, state.error, state.retry_at = seq, nil, nil, nil
state.delivered = (state.delivered or 0) + tonumber(ARGV[5])
state.missed = (state.missed or 0) + tonumber(ARGV[6])
save_webhook_state(id, state)
return 1
