-- Reads the changes that a search index has yet to apply.
-- ARGV: the last change that it has; the last erasure that it has, or -1; how many; a source.
-- Returns: the fields of `Changes` in stores/recall.py.
-- keys: memory_changes memory_erased memory_marks
-- flags: no-writes

local last, last_by_source, floor =
  unpack(redis.call('HMGET', K.memory_marks, 'change', 'by ' .. ARGV[4], 'floor'))
return {
  now(), board().created, board().seq,
  tonumber(last) or 0, tonumber(last_by_source) or 0, tonumber(floor) or 0,
  redis.call('ZRANGEBYSCORE', K.memory_changes, '(' .. ARGV[1], '+inf', 'WITHSCORES',
    'LIMIT', 0, ARGV[3]),
  ARGV[2] == '-1' and {} or redis.call('ZRANGEBYSCORE', K.memory_erased, '(' .. ARGV[2], '+inf'),
}
