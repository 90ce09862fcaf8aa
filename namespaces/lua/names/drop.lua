-- Drops spellings. A subject's stays while it has a record.
-- ARGV: for each, its member, and its subject id or ''.
-- keys: observations_by_subject directives_by_topic
-- include: names
-- flags: allow-oom

for index = 1, #ARGV, 2 do
  local member, id = ARGV[index], ARGV[index + 1]
  local is_used = id ~= '' and (with_prefix(K.observations_by_subject, id, 1)[1]
    or with_prefix(K.directives_by_topic, id, 1)[1])
  if not is_used and redis.call('ZREM', K.names, member) == 1 then
    add_bytes(-#member - NAME_BYTES)
  end
end
