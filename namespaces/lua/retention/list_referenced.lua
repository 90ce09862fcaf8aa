-- Lists the records from before the log's start that a batch of log entries refers to.
-- ARGV: the seq to read from, and the log's first seq.
-- Returns: the seq to continue from, or 0 at the end; then the records' seqs.
-- keys: log
-- flags: no-writes

local LIMIT, first = 2000, tonumber(ARGV[2])
local items = redis.call('XRANGE', K.log, ARGV[1], '+', 'COUNT', LIMIT)
local found = { #items == LIMIT and tonumber(string.sub(items[LIMIT][1], 1, -3)) + 1 or 0 }
for _, item in ipairs(items) do
  local seq = tonumber(item[2][4])
  if seq > 0 and seq < first then found[#found + 1] = seq end
end
return found
