-- Erases observations, and tells the controller which topics to recompute.
-- ARGV: the write header, and a JSON array of [seq, subject id, attribute id, value key or '' if
--   private, dedup key or '', subject].
-- Returns: the number erased.
-- keys: observations observation_ends observations_by_subject standing marks
-- include: write memories revisions premises topic_sections
-- flags: allow-oom

return write_once(function()
  local count, topics, seqs = 0, {}, {}
  for _, row in ipairs(cjson.decode(ARGV[2])) do
    local number, subject, attribute, value, dedup_key, subject_name = unpack(row)
    local seq, suffix, topic = int(number), padded(number), subject .. attribute
    local bytes = redis.call('HSTRLEN', K.observations, seq)
    -- The caller tries again if an alias has moved the record since it was read.
    local has_moved = revision('aliases') > 0
      and not redis.call('ZSCORE', K.observations_by_subject, subject .. suffix .. attribute)
    if bytes > 0 and not has_moved then
      redis.call('HDEL', K.observations, seq)
      redis.call('HDEL', K.observation_ends, seq)
      redis.call('ZREM', K.observations_by_subject, subject .. suffix .. attribute)
      redis.call('ZREM', K.standing, topic .. value .. suffix)
      -- Importing its file again must not bring it back.
      if dedup_key ~= '' then
        redis.call('HSET', K.marks, dedup_key .. ' withdrawn', int(board().seq))
      end
      clear_timer('observation', seq)
      unindex_premises(seq)
      add_bytes(-bytes - OBSERVATION_BYTES)
      count = count + 1
      if value ~= '' then
        unlist_subject(topic, subject_name)
        if not seqs[topic] then topics[#topics + 1], seqs[topic] = topic, {} end
        table.insert(seqs[topic], seq)
      end
    end
  end
  for _, topic in ipairs(topics) do
    drop_index_data(topic)
    append_event('observation.forgotten',
      { ref = topic, data = '{"seqs":[' .. table.concat(seqs[topic], ',') .. ']}' })
  end
  if count > 0 then bump_revision('erasures') end
  return int(count)
end)
