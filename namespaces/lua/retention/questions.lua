-- Deletes the records of questions, unless their topic is being asked about.
-- ARGV: the horizon, then members of directives_by_topic.
-- keys: directives directives_by_topic asks
-- include: horizon topics
-- flags: allow-oom

require_horizon()
for at = 3, #ARGV do
  local member = ARGV[at]
  if redis.call('HEXISTS', K.asks, string.sub(member, 1, TOPIC_CHARS)) == 0
    and redis.call('ZREM', K.directives_by_topic, member) == 1 then
    local seq = int(tonumber(string.sub(member, -12), 16))
    charge(-redis.call('HSTRLEN', K.directives, seq) - DIRECTIVE_BYTES)
    redis.call('HDEL', K.directives, seq)
  end
end
