-- Deletes the records of questions, unless their topic has an open question.
-- ARGV: the cutoff, then members of directives_by_topic.
-- keys: directives directives_by_topic asks ask_endings
-- include: cutoff topics
-- flags: allow-oom

check_cutoff()
for i = 3, #ARGV do
  local member = ARGV[i]
  if redis.call('HEXISTS', K.asks, string.sub(member, 1, TOPIC_CHARS)) == 0
    and redis.call('ZREM', K.directives_by_topic, member) == 1 then
    local seq = int(number_at_end(member))
    add_bytes(-redis.call('HSTRLEN', K.directives, seq) - COMMAND_BYTES)
    redis.call('HDEL', K.directives, seq)
    redis.call('HDEL', K.ask_endings, string.sub(member, 1, TOPIC_CHARS))
  end
end
