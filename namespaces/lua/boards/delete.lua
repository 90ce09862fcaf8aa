-- Deletes every key of the board, which the caller passes after the declared ones.
-- include: rewrite
-- flags: allow-oom any-format

if redis.call('UNLINK', unpack(KEYS)) > 0 then request_rewrite() end
notify('log')
notify('progress')
notify('webhooks')
