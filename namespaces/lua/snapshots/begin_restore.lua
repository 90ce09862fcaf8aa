-- Starts an empty snapshot for a restore to fill.
-- ARGV: the stamp, the token, '1' to replace a board that is not empty.
-- include: write snapshot

return once(function()
  need_empty_board(ARGV[3])
  drop_snapshot()
  hold_snapshot(ARGV[2])
end)
