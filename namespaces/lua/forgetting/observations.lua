-- Erases observations, and tells the controller which topics to weigh again.
-- ARGV: the stamp, and a JSON array of [seq, subject id, attribute id, value key or '', mark or ''].
-- Returns: how many went.
-- keys: observations observation_ends observations_by_subject standing marks
-- include: write memory revisions
-- flags: allow-oom

return once(function(stamp)
  local count, topics, seqs = 0, {}, {}
  for _, row in ipairs(cjson.decode(ARGV[2])) do
    local seq, place, topic = int(row[1]), padded(row[1]), row[2] .. row[3]
    local bytes = redis.call('HSTRLEN', K.observations, seq)
    if bytes > 0 then
      redis.call('HDEL', K.observations, seq)
      redis.call('HDEL', K.observation_ends, seq)
      redis.call('ZREM', K.observations_by_subject, row[2] .. place .. row[3])
      redis.call('ZREM', K.standing, topic .. row[4] .. place)
      -- A later observation may have taken the mark over.
      if string.match(redis.call('HGET', K.marks, row[5]) or '', '^%d+') == seq then
        redis.call('HDEL', K.marks, row[5])
      end
      clear_timer('observation', seq)
      charge(-bytes - OBSERVATION_BYTES)
      count = count + 1
      if row[4] ~= '' then
        if not seqs[topic] then topics[#topics + 1], seqs[topic] = topic, {} end
        table.insert(seqs[topic], seq)
      end
    end
  end
  for _, topic in ipairs(topics) do
    drop_derived(topic)
    append('observation.forgotten',
      { ref = topic, data = '{"seqs":[' .. table.concat(seqs[topic], ',') .. ']}' })
  end
  if count > 0 then revise('erasures') end
  return int(count)
end)
