-- Stores a judge's verdict on whether two values mean the same.
-- ARGV: the write header, <attribute id><value key><value key>, '1' or '0'.
-- keys: verdicts
-- include: write

local VERDICT_BYTES = 100

return write_once(function(header)
  require_space(header, VERDICT_BYTES)
  add_bytes(VERDICT_BYTES * redis.call('HSET', K.verdicts, ARGV[2], ARGV[3]))
end)
