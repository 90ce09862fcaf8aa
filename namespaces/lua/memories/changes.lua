-- What an index has to read next.
-- ARGV: the last change that it has; the last erasure that it has, or -1; how many; a source.
-- Returns: the time, the board's creation and head, the last change, the source's last change,
--   the newest tombstone that was trimmed, changed ids with their numbers, and erased seqs.
-- keys: memory_changes memory_erased memory_marks
-- flags: no-writes

local marks = redis.call('HMGET', K.memory_marks, 'change', 'by ' .. ARGV[4], 'floor')
return {
  now(), board().created, board().seq,
  tonumber(marks[1]) or 0, tonumber(marks[2]) or 0, tonumber(marks[3]) or 0,
  redis.call('ZRANGEBYSCORE', K.memory_changes, '(' .. ARGV[1], '+inf', 'WITHSCORES',
    'LIMIT', 0, ARGV[3]),
  ARGV[2] == '-1' and {} or redis.call('ZRANGEBYSCORE', K.memory_erased, '(' .. ARGV[2], '+inf'),
}
