-- Reads the versions of topics, and their active observations (members of `standing`).
-- ARGV: a seq or '' for now; 'whole' or 'sample'; the topic ids, joined.
-- Returns: JSON of [cursor, [version, active observations, tally or false]...] for the topics that
--   exist. 'whole' returns up to MAX_MEMBERS observations, and the caller reads the rest; 'sample'
--   returns the oldest and newest of each value.
-- keys: standing tallies
-- include: topics
-- flags: no-writes

local MAX_MEMBERS, SAMPLE_SIZE, VALUE_KEY_CHARS = 500, 100, 12

local function sample(topic)
  local members, from = {}, '[' .. topic
  while #members < 20000 do
    local first = redis.call('ZRANGEBYLEX', K.standing, from, '(' .. topic .. '\255', 'LIMIT', 0, 1)
    if not first[1] then break end
    local value = string.sub(first[1], 1, TOPIC_CHARS + VALUE_KEY_CHARS)
    local count = #members < 4000 and SAMPLE_SIZE or 1
    from = '(' .. value .. '\255'
    local oldest = with_prefix(K.standing, value, count)
    for _, member in ipairs(oldest) do table.insert(members, member) end
    local newest = redis.call('ZREVRANGEBYLEX', K.standing, from, '(' .. members[#members],
      'LIMIT', 0, count)
    for _, member in ipairs(newest) do table.insert(members, member) end
  end
  return members
end

local found = { redis.call('HGET', K.meta, 'cursor') or '0' }
for start = 1, #ARGV[3], TOPIC_CHARS do
  local topic = string.sub(ARGV[3], start, start + TOPIC_CHARS - 1)
  local version = load_version(topic, ARGV[1])
  if version then
    local active = ARGV[1] == '' and with_prefix(K.standing, topic, MAX_MEMBERS) or {}
    if #active == MAX_MEMBERS and ARGV[2] == 'sample' then active = sample(topic) end
    found[#found + 1] = { version, table.concat(active, ' '),
      ARGV[2] == 'whole' and redis.call('HGET', K.tallies, topic) }
  end
end
return cjson.encode(found)
