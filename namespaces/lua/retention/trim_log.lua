-- Deletes some entries that lie before the start of the log, and lists the next ones.
-- ARGV: the cutoff, the seq from which to list, then the seqs to delete.
-- Returns: the seqs of some entries from there on that lie before the log's start.
-- keys: log
-- include: cutoff
-- flags: allow-oom

check_cutoff()
-- An export reads the log as it was. The next sweep deletes these entries.
if board().journal == 'export' then return {} end
local ids, seqs = {}, {}
for i = 4, #ARGV do
  if tonumber(ARGV[i]) < FIRST_SEQ then ids[#ids + 1] = ARGV[i] .. '-0' end
end
call_chunked('XDEL', K.log, ids)
if tonumber(ARGV[3]) >= FIRST_SEQ then return seqs end
for i, item in ipairs(redis.call('XRANGE', K.log, ARGV[3], int(FIRST_SEQ - 1), 'COUNT', 1000)) do
  seqs[i] = tonumber(string.sub(item[1], 1, -3))
end
return seqs
