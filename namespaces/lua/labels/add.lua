-- Stores labels, or the topics that an audit has drawn, as topic commands: all of them, or none.
-- ARGV: the write header, the event type, the label for `require_label`, and then for each its
--   topic id and its record.
-- Returns: the seq of the first, and how many there are. Their seqs follow each other.
-- keys: directives directives_by_topic audits
-- include: write labels

local SUBJECT_CHARS = 16

return write_once(function(header)
  local kind, first, bytes = ARGV[2], board().seq + 1, 0
  for i = 4, #ARGV, 2 do
    require_label(ARGV[i], ARGV[3])
    bytes = bytes + #ARGV[i + 1] + COMMAND_BYTES
  end
  require_space(header, bytes)
  for i = 4, #ARGV, 2 do
    local topic = ARGV[i]
    local seq = append_event(kind, { source = header.source, ref = topic })
    redis.call('HSET', K.directives, int(seq), '[' .. int(now()) .. ',' .. ARGV[i + 1] .. ']')
    redis.call('ZADD', K.directives_by_topic, 0, topic .. padded(seq))
    if kind == 'audit.drawn' then
      redis.call('ZADD', K.audits, 0,
        string.sub(topic, SUBJECT_CHARS + 1) .. padded(seq) .. string.sub(topic, 1, SUBJECT_CHARS))
    end
  end
  add_bytes(bytes)
  return int(first) .. ' ' .. int((#ARGV - 3) / 2)
end)
