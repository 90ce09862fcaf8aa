-- Lists contested topics, newest first.
-- ARGV: the upper bound of their scores, and how many.
-- Returns: ids and scores, alternating.
-- keys: conflicts
-- flags: no-writes

return redis.call('ZREVRANGEBYSCORE', K.conflicts, ARGV[1], '-inf', 'WITHSCORES',
  'LIMIT', 0, ARGV[2])
