-- Keeps a judge's verdict on two wordings.
-- ARGV: the stamp, <attribute id><value key><value key>, '1' or '0'.
-- keys: verdicts
-- include: write

local VERDICT_BYTES = 100

return once(function(stamp)
  need_room(stamp, VERDICT_BYTES)
  charge(VERDICT_BYTES * redis.call('HSET', K.verdicts, ARGV[2], ARGV[3]))
end)
