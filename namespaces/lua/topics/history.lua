-- A topic's versions, evenly sampled, the first and the last among them.
-- ARGV: the topic id, the most versions.
-- Returns: the members of each, as `version_of` gives them.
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
    'LIMIT', 0, depth_of(member) + 1)
end
return found
