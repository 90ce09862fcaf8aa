-- Shared by the scripts that take and end claims. stores/claims.py describes the layout.
-- keys: claimed_paths claim_events
-- include: claims log lease size

local MAX_PATHS_CHECKED = 200

-- The log holds no content, so an event's key is kept where it can be erased.
local function append_claim_event(change, key, holder, source)
  local token, name = string.match(holder, '^(%S+) (.*)$')
  local seq = append_event('claim.' .. change, { ref = 'claim-' .. token, source = source or name })
  local stored = name .. '\n' .. key
  redis.call('HSET', K.claim_events, int(seq), stored)
  add_bytes(#stored)
end

-- Announces that the claim's lease has run out, once.
local function expire_claim(key)
  local holder = pop_due_timer('claim', key) and redis.call('HGET', K.claims, key)
  if not holder then return end
  redis.call('ZREM', K.claimed_paths, key)
  append_claim_event('expired', key, holder)
end

local function is_path_token(token)
  return string.sub(token, 1, 4) == 'path'
end

-- Whether a folder above `path`, or anything under it, is held. `is_free(key)` decides for one key.
local function overlaps_held_path(path, is_free)
  local function is_held(key)
    return redis.call('ZSCORE', K.claimed_paths, key) and not is_free(key)
  end
  if path ~= '.' and string.sub(path, 1, 1) ~= '/' and is_held('.') then return true end
  for slash in string.gmatch(path, '()/') do
    local folder = string.sub(path, 1, math.max(slash - 1, 1))
    if folder ~= path and is_held(folder) then return true end
  end
  local stem = path == '/' and '' or path
  -- '0' is the character after '/'.
  local first, last = '(' .. stem .. '/', '(' .. stem .. '0'
  if path == '.' then first, last = '-', '+' end
  local under = redis.call('ZRANGEBYLEX', K.claimed_paths, first, last, 'LIMIT', 0, MAX_PATHS_CHECKED)
  for _, key in ipairs(under) do
    if not is_free(key) then return true end
    if lease_is_free('claim', key, '') then redis.call('ZREM', K.claimed_paths, key) end
  end
  return #under == MAX_PATHS_CHECKED
end

local function delete_claim(key)
  add_bytes(-CLAIM_BYTES - 3 * #key - redis.call('HSTRLEN', K.claim_results, key))
  drop_lease('claim', key)
  redis.call('HDEL', K.claims, key)
  redis.call('HDEL', K.claim_results, key)
  redis.call('ZREM', K.claims_in_order, key)
  redis.call('ZREM', K.claimed_paths, key)
end
