-- Reads a page of the log.
-- ARGV: the seq to read after (-1 for the head), max entries, max bytes.
-- Returns: the fields of `LogPage` in stores/log.py.
-- include: log_reader revisions
-- flags: no-writes

local after = tonumber(ARGV[1])
if after < 0 then after = board().seq end
return {
  after, time_at(after), first_seq(), board().seq, board().created, revision('erasures'),
  entries_after(after, tonumber(ARGV[2]), tonumber(ARGV[3])),
}
