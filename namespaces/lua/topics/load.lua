-- Topics' versions, and which says stand on them.
-- ARGV: a seq or '' for now; 'whole' or 'sample'; the topic ids, joined.
-- Returns: JSON of [cursor, [version, standing, tally or false]...] for the topics that exist.
--   'whole' gives up to MOST of `standing`, and the caller pages on; 'sample' gives the oldest
--   and newest of each value.
-- keys: standing tallies
-- include: topics
-- flags: no-writes

local MOST, ENDS, KEY_CHARS = 500, 100, 12

local function sample(topic)
  local members, from = {}, '[' .. topic
  while #members < 20000 do
    local first = redis.call('ZRANGEBYLEX', K.standing, from, '(' .. topic .. '\255', 'LIMIT', 0, 1)
    if not first[1] then break end
    local value = string.sub(first[1], 1, TOPIC_CHARS + KEY_CHARS)
    local count = #members < 4000 and ENDS or 1
    from = '(' .. value .. '\255'
    for _, member in ipairs(with_prefix(K.standing, value, count)) do table.insert(members, member) end
    local newest = redis.call('ZREVRANGEBYLEX', K.standing, from, '(' .. members[#members],
      'LIMIT', 0, count)
    for _, member in ipairs(newest) do table.insert(members, member) end
  end
  return members
end

local found = { redis.call('HGET', K.meta, 'cursor') or '0' }
for start = 1, #ARGV[3], TOPIC_CHARS do
  local topic = string.sub(ARGV[3], start, start + TOPIC_CHARS - 1)
  local version = version_of(topic, ARGV[1])
  if version then
    local standing = ARGV[1] == '' and with_prefix(K.standing, topic, MOST) or {}
    if #standing == MOST and ARGV[2] == 'sample' then standing = sample(topic) end
    found[#found + 1] = { version, table.concat(standing, ' '),
      ARGV[2] == 'whole' and redis.call('HGET', K.tallies, topic) }
  end
end
return cjson.encode(found)
