-- Stores a judge's verdict on whether two values mean the same.
-- ARGV: the write header, the field (see stores/verdicts.py), '1' or '0'.
-- keys: verdicts
-- include: write

return write_once(function(header)
  require_space(header, VERDICT_BYTES)
  add_bytes(VERDICT_BYTES * redis.call('HSET', K.verdicts, ARGV[2], ARGV[3]))
end)
