-- Contested topics, newest first.
-- ARGV: the bound of their places, and how many.
-- Returns: ids and places in turn.
-- keys: conflicts
-- flags: no-writes

return redis.call('ZREVRANGEBYSCORE', K.conflicts, ARGV[1], '-inf', 'WITHSCORES', 'LIMIT', 0, ARGV[2])
