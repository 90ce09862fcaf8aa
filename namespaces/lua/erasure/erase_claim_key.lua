-- Moves a claim from its key to the key's hash.
-- ARGV: the key.
-- keys: claims_seen_done claimed_paths
-- include: claims lease size
-- flags: allow-oom

local key, erased = ARGV[1], erased_claim_key(ARGV[1])
if redis.call('ZREM', K.claims_in_order, key) == 0 then return end
redis.call('ZADD', K.claims_in_order, 0, erased)
redis.call('ZREM', K.claimed_paths, key)
add_bytes(3 * (#erased - #key))
for _, hash in ipairs({ K.claims, K.claim_results, K.claims_seen_done }) do
  local value = redis.call('HGET', hash, key)
  if value then
    redis.call('HSET', hash, erased, value)
    redis.call('HDEL', hash, key)
  end
end
local lease = load_lease('claim', key)
if lease then
  drop_lease('claim', key)
  grant_lease('claim', erased, lease, lease.ends - now())
end
