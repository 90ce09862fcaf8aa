-- Does a page of one step that comes before finish_restore.lua, which then has only the board's
-- last changes left to copy.
-- ARGV: the token; 'journal', 'keep' or 'hold'; what to keep or hold; and a cursor.
-- Returns: the next cursor.
-- include: restore_ledger

require_snapshot(ARGV[1])
if ARGV[2] == 'journal' then
  redis.call('HSET', K.meta, 'journal', 'restore')
  return '0'
end
local live = switch_to_snapshot()
if ARGV[2] == 'keep' then return keep_page[ARGV[3]](live, ARGV[4]) end
return hold_page[ARGV[3]](ARGV[4])
