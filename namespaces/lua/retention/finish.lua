-- Notes that a sweep is complete. One that is cut short begins again.
-- ARGV: the horizon.
-- include: horizon
-- flags: allow-oom

require_horizon()
redis.call('HSET', K.meta, 'swept', int(now()))
