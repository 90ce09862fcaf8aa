-- The index of which topics rest on which. stores/premises.py describes its keys.
-- keys: premises dependants premises_by_topic
-- include: size

local TOPIC_ID_CHARS, PREMISE_BYTES = 24, 450

-- The first topic after `after` ('' for the first of all) that an index links to `topic`, or nil.
local function next_linked(index, topic, after)
  local from = after == '' and '[' .. topic or '(' .. topic .. after .. '\255'
  local member = redis.call('ZRANGEBYLEX', index, from, '(' .. topic .. '\255', 'LIMIT', 0, 1)[1]
  return member and string.sub(member, TOPIC_ID_CHARS + 1, 2 * TOPIC_ID_CHARS)
end

-- Records that the observation `seq`, on `topic`, rests on the findings `given`.
local function index_premises(seq, topic, given)
  local topics, suffix = { topic }, padded(seq)
  for _, id in ipairs(given) do
    local premise = string.sub(id, 1, TOPIC_ID_CHARS)
    if redis.call('ZADD', K.dependants, 0, premise .. topic .. suffix) == 1 then
      redis.call('ZADD', K.premises_by_topic, 0, topic .. premise .. suffix)
      topics[#topics + 1] = premise
      add_bytes(PREMISE_BYTES)
    end
  end
  redis.call('HSET', K.premises, int(seq), table.concat(topics))
end

local function unindex_premises(seq)
  local topics = redis.call('HGET', K.premises, int(seq))
  if not topics then return end
  local topic, suffix = string.sub(topics, 1, TOPIC_ID_CHARS), padded(seq)
  for start = TOPIC_ID_CHARS + 1, #topics, TOPIC_ID_CHARS do
    local premise = string.sub(topics, start, start + TOPIC_ID_CHARS - 1)
    redis.call('ZREM', K.dependants, premise .. topic .. suffix)
    redis.call('ZREM', K.premises_by_topic, topic .. premise .. suffix)
    add_bytes(-PREMISE_BYTES)
  end
  redis.call('HDEL', K.premises, int(seq))
end
