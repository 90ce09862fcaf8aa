-- Records how far the moves of a name's records have come, unless the aliases have changed.
-- ARGV: the aliases' revision, the name's id, and the position or '' at the end.
-- keys: alias_moves
-- include: names
-- flags: allow-oom

if tonumber(ARGV[1]) ~= revision('aliases') then return end
if ARGV[3] == '' then
  redis.call('HDEL', K.alias_moves, ARGV[2])
elseif redis.call('HEXISTS', K.alias_moves, ARGV[2]) == 1 then
  redis.call('HSET', K.alias_moves, ARGV[2], ARGV[3])
end
