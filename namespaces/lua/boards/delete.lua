-- Deletes every key of the board, which the caller passes after the declared ones.
-- flags: allow-oom any-format

redis.call('UNLINK', unpack(KEYS))
notify('log')
notify('progress')
