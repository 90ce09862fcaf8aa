-- Erases a batch of a subject's topic commands, and tells the controller which topics to recompute.
-- ARGV: the subject id.
-- Returns: the number erased; 0 when none is left.
-- keys: directives directives_by_topic
-- include: log size revisions topics
-- flags: allow-oom

local members, topics, seqs = with_prefix(K.directives_by_topic, ARGV[1], 500), {}, {}
for _, member in ipairs(members) do
  local topic, seq = string.sub(member, 1, TOPIC_CHARS), int(number_at_end(member))
  add_bytes(-redis.call('HSTRLEN', K.directives, seq) - COMMAND_BYTES)
  redis.call('HDEL', K.directives, seq)
  redis.call('ZREM', K.directives_by_topic, member)
  if not seqs[topic] then topics[#topics + 1], seqs[topic] = topic, {} end
  table.insert(seqs[topic], seq)
end
for _, topic in ipairs(topics) do
  append_event('observation.forgotten',
    { ref = topic, data = '{"seqs":[' .. table.concat(seqs[topic], ',') .. ']}' })
end
if #members > 0 then bump_revision('erasures') end
return #members
