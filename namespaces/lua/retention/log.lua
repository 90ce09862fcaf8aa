-- Deletes some entries that lie before the start of the log, and lists the next ones.
-- ARGV: the horizon, the seq from which to list, then the seqs to delete.
-- Returns: the seqs of some entries from there on that lie before the log's start.
-- keys: log
-- include: horizon
-- flags: allow-oom

require_horizon()
local ids, seqs = {}, {}
for at = 4, #ARGV do
  if tonumber(ARGV[at]) < FIRST then ids[#ids + 1] = ARGV[at] .. '-0' end
end
call_many('XDEL', K.log, ids)
if tonumber(ARGV[3]) >= FIRST then return seqs end
for index, item in ipairs(redis.call('XRANGE', K.log, ARGV[3], int(FIRST - 1), 'COUNT', 1000)) do
  seqs[index] = tonumber(string.sub(item[1], 1, -3))
end
return seqs
