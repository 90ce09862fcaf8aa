-- The old records that a stretch of the log points to.
-- ARGV: the seq to read from, and the seq below which a record is old.
-- Returns: the seq to go on from, or 0 at the end; then the records' seqs.
-- keys: log
-- flags: no-writes

local MOST, old = 2000, tonumber(ARGV[2])
local items = redis.call('XRANGE', K.log, ARGV[1], '+', 'COUNT', MOST)
local found = { #items == MOST and tonumber(string.sub(items[MOST][1], 1, -3)) + 1 or 0 }
for _, item in ipairs(items) do
  local seq = tonumber(item[2][4])
  if seq > 0 and seq < old then found[#found + 1] = seq end
end
return found
