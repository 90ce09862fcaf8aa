-- The name under which a claim is stored.
-- keys: claims claims_in_order claim_results

local function erased_claim_key(key)
  return '[erased] ' .. string.sub(redis.sha1hex(key), 1, 20)
end

-- A claim whose key was erased is still held, or done, under the key's hash.
local function stored_claim_key(key)
  local erased = erased_claim_key(key)
  return redis.call('HEXISTS', K.claims, erased) == 1 and erased or key
end
