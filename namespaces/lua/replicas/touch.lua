#!lua flags=allow-oom
-- Sends replicas a write, and leaves KEYS[1] as it was.

local key, left = KEYS[1], redis.call('PTTL', KEYS[1])
if left == -2 then
  redis.call('SET', key, '')
  redis.call('DEL', key)
else
  redis.call('PEXPIRE', key, left == -1 and 60000 or left)
  if left == -1 then redis.call('PERSIST', key) end
end
