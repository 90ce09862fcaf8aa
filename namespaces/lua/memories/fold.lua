-- Folds duplicates into the memories that stand for them. Their records stay, as history.
-- ARGV: the stamp, then pairs: a duplicate's seq, and the seq of the memory that is kept.
-- Returns: how many were folded.
-- include: write memory

local function is_current(seq)
  return redis.call('HEXISTS', K.memories, seq) == 1
    and redis.call('HEXISTS', K.memory_ends, seq) == 0
end

return once(function(stamp)
  local folded = 0
  for index = 2, #ARGV, 2 do
    local seq, into = ARGV[index], ARGV[index + 1]
    if is_current(seq) and is_current(into) and not with_prefix(K.memory_folds, padded(seq), 1)[1] then
      local at = append('memory.folded', { ref = 'mem-' .. seq, namespace = head_of(seq).namespace })
      redis.call('HSET', K.memory_ends, seq, 'folded ' .. int(at) .. ' ' .. int(now()) .. ' ' .. into)
      redis.call('ZADD', K.memory_folds, 0, padded(into) .. padded(seq))
      touch(seq)
      folded = folded + 1
    end
  end
  touched_by(stamp.source)
  return int(folded)
end)
