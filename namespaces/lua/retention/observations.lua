-- Deletes observations that ended, or were superseded, before the log's start.
-- ARGV: the horizon, and a JSON array of [seq, member of observations_by_subject, mark or ''].
-- keys: observations observation_ends observation_blocks observations_by_subject superseded
-- keys: echoes marks
-- include: horizon timers
-- flags: allow-oom

local BLOCK = 256

local function is_spent(seq)
  local ended = redis.call('HGET', K.observation_ends, seq)
  return ended and tonumber(string.match(ended, '%d+$')) < FIRST
    or (tonumber(redis.call('ZSCORE', K.superseded, seq)) or FIRST) < FIRST
end

local function is_empty(block)
  for seq = block * BLOCK, block * BLOCK + BLOCK - 1 do
    if redis.call('HEXISTS', K.observations, int(seq)) == 1 then return false end
  end
  return true
end

require_horizon()
local blocks = {}
for _, row in ipairs(cjson.decode(ARGV[3])) do
  local seq = int(row[1])
  if is_spent(seq) then
    local bytes = redis.call('HSTRLEN', K.observations, seq)
    if bytes > 0 then charge(-bytes - OBSERVATION_BYTES) end
    for _, key in ipairs({ K.observations, K.observation_ends, K.echoes }) do
      redis.call('HDEL', key, seq)
    end
    redis.call('ZREM', K.superseded, seq)
    redis.call('ZREM', K.observations_by_subject, row[2])
    clear_timer('observation', seq)
    if string.match(redis.call('HGET', K.marks, row[3]) or '', '^%d+') == seq then
      redis.call('HDEL', K.marks, row[3])
    end
    blocks[math.floor(row[1] / BLOCK)] = true
  end
end
for block in pairs(blocks) do
  if is_empty(block) then redis.call('ZREM', K.observation_blocks, int(block)) end
end
