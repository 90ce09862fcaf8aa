-- Merges duplicates into the memories that are kept. Their records stay, as history.
-- ARGV: the write header, then pairs: a duplicate's seq, and the seq of the memory that is kept.
-- Returns: the number merged.
-- include: write memories

local function is_current(seq)
  return redis.call('HEXISTS', K.memories, seq) == 1
    and redis.call('HEXISTS', K.memory_ends, seq) == 0
end

return write_once(function(header)
  local merged = 0
  for index = 2, #ARGV, 2 do
    local seq, kept = ARGV[index], ARGV[index + 1]
    local has_duplicates = with_prefix(K.memory_folds, padded(seq), 1)[1]
    if is_current(seq) and is_current(kept) and not has_duplicates then
      local namespace = memory_info(seq).namespace
      local end_seq = append_event('memory.folded', { ref = 'mem-' .. seq, namespace = namespace })
      redis.call('HSET', K.memory_ends, seq, string.format('folded %d %d %s', end_seq, now(), kept))
      redis.call('ZADD', K.memory_folds, 0, padded(kept) .. padded(seq))
      mark_changed(seq)
      merged = merged + 1
    end
  end
  record_change_by(header.source)
  return int(merged)
end)
