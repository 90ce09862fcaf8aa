-- Starts an empty snapshot for a restore to fill.
-- ARGV: the write header, the token, '1' to replace a board that is not empty.
-- include: write snapshot

return write_once(function()
  require_empty_board(ARGV[3])
  drop_snapshot()
  lease_snapshot(ARGV[2])
end)
