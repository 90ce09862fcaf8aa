-- Copies a page of the board's runs, or of its withdrawn rows, into a restore's snapshot. Then
-- finish_restore.lua, which blocks Redis while it runs, copies only the runs that changed since.
-- ARGV: the token, 'runs' or 'marks', and a cursor. Returns the next cursor.
-- include: restore_ledger

require_snapshot(ARGV[1])
local live = switch_to_snapshot()
if ARGV[2] == 'runs' then
  return scan_page(live.runs, ARGV[3], function(key, stored) keep_run(live, key, stored) end)
end
return scan_page(live.marks, ARGV[3], function(field) keep_withdrawal(live, field) end,
  '* withdrawn')
