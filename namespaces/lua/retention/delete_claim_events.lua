-- Deletes the keys of the claim events that have left the log.
-- ARGV: the cutoff, a cursor.
-- Returns: the next cursor.
-- keys: log claim_events
-- include: cutoff
-- flags: allow-oom

check_cutoff()
local page = redis.call('HSCAN', K.claim_events, ARGV[3], 'COUNT', 500)
for i = 1, #page[2], 2 do
  local seq = page[2][i]
  if tonumber(seq) < FIRST_SEQ and #redis.call('XRANGE', K.log, seq, seq) == 0
    and redis.call('HDEL', K.claim_events, seq) == 1 then
    add_bytes(-#page[2][i + 1])
  end
end
return page[1]
