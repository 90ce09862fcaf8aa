-- A stretch of the log.
-- ARGV: the seq to read after (-1 for the head), most entries, most bytes.
-- Returns: that seq, its time, the oldest seq, head, the board's creation, erasures, the entries.
-- include: log_reading revisions
-- flags: no-writes

local after = tonumber(ARGV[1])
if after < 0 then after = board().seq end
return {
  after, time_at(after), first_seq(), board().seq, board().created, revision('erasures'),
  entries_after(after, tonumber(ARGV[2]), tonumber(ARGV[3])),
}
