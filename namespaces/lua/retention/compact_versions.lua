-- Deletes the versions that no moment since the log's start needs, and topics that are empty.
-- ARGV: the cutoff; then for each topic its id, and '1' if it was empty at the cutoff.
-- Returns: how many of the topics are done.
-- keys: lessons tallies topics_by_attribute alike_topics
-- include: cutoff topics memories topic_sections
-- flags: allow-oom

local MEMBER_BYTES, SUBJECT_CHARS, remaining = 110, 16, 2000

check_cutoff()
for i = 3, #ARGV, 2 do
  local topic, was_empty = ARGV[i], ARGV[i + 1] == '1'
  -- A version may be stored as a delta on those before it.
  local needed = load_version(topic, FIRST_SEQ - 1)
  if needed then
    local later = redis.call('ZRANGEBYLEX', K.versions, '(' .. needed[1], '(' .. topic .. '\255',
      'LIMIT', 0, 1)[1]
    local delete_all = was_empty and (not later or version_depth(later) == 0)
    local last = delete_all and '[' .. needed[1] or '(' .. needed[#needed]
    local members = redis.call('ZRANGEBYLEX', K.versions, '[' .. topic, last, 'LIMIT', 0,
      remaining + 256)
    -- A partial batch must leave the needed version complete.
    local is_partial = #members == remaining + 256
    if is_partial then members = { unpack(members, 1, remaining) } end
    for _, member in ipairs(members) do add_bytes(-#member - MEMBER_BYTES) end
    call_chunked('ZREM', K.versions, members)
    if is_partial then return (i - 3) / 2 end
    if delete_all and not later then
      redis.call('ZREM', K.lessons, topic)
      redis.call('HDEL', K.tallies, topic)
      local by_attribute = string.sub(topic, SUBJECT_CHARS + 1) .. string.sub(topic, 1, SUBJECT_CHARS)
      add_bytes(-redis.call('ZREM', K.topics_by_attribute, by_attribute) * (#topic + MEMBER_BYTES))
      redis.call('ZREM', K.alike_topics, by_attribute)
      unlist_topic(topic)
      drop_index_data(topic)
    end
    remaining = remaining - #members
    if remaining <= 0 then return (i - 1) / 2 end
  end
end
return (#ARGV - 2) / 2
