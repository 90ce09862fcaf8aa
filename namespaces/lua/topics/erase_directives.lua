-- Erases some of a subject's directives, and tells the controller which topics to weigh again.
-- ARGV: the subject id.
-- Returns: how many went; 0 when none is left.
-- keys: directives directives_by_topic
-- include: log size revisions topics
-- flags: allow-oom

local members, topics, seqs = with_prefix(K.directives_by_topic, ARGV[1], 500), {}, {}
for _, member in ipairs(members) do
  local topic, seq = string.sub(member, 1, TOPIC_CHARS), int(tonumber(string.sub(member, -12), 16))
  charge(-redis.call('HSTRLEN', K.directives, seq) - DIRECTIVE_BYTES)
  redis.call('HDEL', K.directives, seq)
  redis.call('ZREM', K.directives_by_topic, member)
  if not seqs[topic] then topics[#topics + 1], seqs[topic] = topic, {} end
  table.insert(seqs[topic], seq)
end
for _, topic in ipairs(topics) do
  append('observation.forgotten',
    { ref = topic, data = '{"seqs":[' .. table.concat(seqs[topic], ',') .. ']}' })
end
if #members > 0 then revise('erasures') end
return #members
