-- Reads an even sample of a topic's versions, including the first and the last.
-- ARGV: the topic id, max versions.
-- Returns: the members of each, as `load_version` gives them.
-- include: topics
-- flags: no-writes

local first = with_prefix(K.versions, ARGV[1], 1)[1]
if not first then return {} end
local start = redis.call('ZRANK', K.versions, first)
local count = redis.call('ZLEXCOUNT', K.versions, '[' .. ARGV[1], '(' .. ARGV[1] .. '\255')
local points, found = math.min(count, tonumber(ARGV[2])), {}
for point = 0, points - 1 do
  local rank = int(start + math.floor(point * (count - 1) / math.max(points - 1, 1)))
  local member = redis.call('ZRANGE', K.versions, rank, rank)[1]
  found[point + 1] = redis.call('ZREVRANGEBYLEX', K.versions, '[' .. member, '[' .. ARGV[1],
    'LIMIT', 0, version_depth(member) + 1)
end
return found
