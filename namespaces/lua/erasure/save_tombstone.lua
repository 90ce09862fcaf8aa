-- Stores a tombstone; see erasure/tombstones.py.
-- ARGV: the write header, its id, its text, and '' to begin it or the time of the one to complete.
-- Returns: its time.
-- keys: tombstones
-- include: write
-- flags: allow-oom

local id, text, time = ARGV[2], ARGV[3], ARGV[4]
if time == '' then
  begin_write(cjson.decode(ARGV[1]))
  redis.call('HSET', K.tombstones, id, int(now()) .. ' 0 ' .. text)
  return int(now())
end
local stored = tonumber(string.match(redis.call('HGET', K.tombstones, id) or '0', '^%d+'))
-- The board may have been deleted meanwhile, or the same erasure begun again.
if board().created > 0 and stored <= tonumber(time) then
  redis.call('HSET', K.tombstones, id, time .. ' 1 ' .. text)
end
return time
