-- Records that a sweep is complete. An interrupted sweep starts over.
-- ARGV: the cutoff.
-- include: cutoff
-- flags: allow-oom

check_cutoff()
redis.call('HSET', K.meta, 'swept', int(now()))
