-- Erases topic commands, such as rulings, and tells the controller which topics to recompute.
-- ARGV: the write header, and a JSON array of [seq, topic id, subject].
-- keys: directives directives_by_topic ask_endings audits
-- include: write memories revisions topic_sections
-- flags: allow-oom

return write_once(function()
  for _, row in ipairs(cjson.decode(ARGV[2])) do
    local seq, suffix, topic = int(row[1]), padded(row[1]), row[2]
    local bytes = redis.call('HSTRLEN', K.directives, seq)
    -- The caller tries again if an alias has moved the record since it was read.
    local has_moved = revision('aliases') > 0
      and not redis.call('ZSCORE', K.directives_by_topic, topic .. suffix)
      and not redis.call('ZSCORE', K.directives_by_topic, topic .. '~' .. suffix)
    if bytes > 0 and not has_moved then
      redis.call('HDEL', K.directives, seq)
      redis.call('ZREM', K.directives_by_topic, topic .. suffix, topic .. '~' .. suffix)
      redis.call('ZREM', K.audits, string.sub(topic, 17) .. suffix .. string.sub(topic, 1, 16))
      add_bytes(-bytes - COMMAND_BYTES)
      redis.call('HDEL', K.ask_endings, topic)
      unlist_subject(topic, row[3])
      drop_index_data(topic)
      append_event('observation.forgotten', { ref = topic, data = '{"seqs":[' .. seq .. ']}' })
      bump_revision('erasures')
    end
  end
end)
