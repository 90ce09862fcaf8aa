-- Deletes observations that ended, or were superseded, before the log's start.
-- The dedup key of one that was imported or retracted stays, so that it is never added again.
-- ARGV: the cutoff, and a JSON array of [seq, member of observations_by_subject, dedup key or '',
--   whether it was imported].
-- keys: observations observation_ends observation_blocks observations_by_subject superseded
-- keys: echoes marks
-- include: cutoff timers rewrite premises
-- flags: allow-oom

local BLOCK_SIZE = 256

local function is_obsolete(seq)
  local ended = redis.call('HGET', K.observation_ends, seq)
  return ended and tonumber(string.match(ended, '%d+$')) < FIRST_SEQ
    or (tonumber(redis.call('ZSCORE', K.superseded, seq)) or FIRST_SEQ) < FIRST_SEQ
end

local function is_empty(block)
  for seq = block * BLOCK_SIZE, block * BLOCK_SIZE + BLOCK_SIZE - 1 do
    if redis.call('HEXISTS', K.observations, int(seq)) == 1 then return false end
  end
  return true
end

check_cutoff()
local blocks = {}
for _, row in ipairs(cjson.decode(ARGV[3])) do
  local seq, member, dedup_key, is_imported = int(row[1]), row[2], row[3], row[4]
  if is_obsolete(seq) then
    local bytes = redis.call('HSTRLEN', K.observations, seq)
    if bytes > 0 then
      add_bytes(-bytes - OBSERVATION_BYTES)
      request_rewrite()
    end
    local ended = redis.call('HGET', K.observation_ends, seq) or ''
    local retracted_at = string.match(ended, '^retracted (%d+)')
    for _, key in ipairs({ K.observations, K.observation_ends, K.echoes }) do
      redis.call('HDEL', key, seq)
    end
    redis.call('ZREM', K.superseded, seq)
    redis.call('ZREM', K.observations_by_subject, member)
    clear_timer('observation', seq)
    unindex_premises(seq)
    if string.match(redis.call('HGET', K.marks, dedup_key) or '', '^%d+') == seq then
      if retracted_at then
        redis.call('HSET', K.marks, dedup_key .. ' withdrawn', retracted_at)
      elseif not is_imported then
        redis.call('HDEL', K.marks, dedup_key)
      end
    end
    blocks[math.floor(seq / BLOCK_SIZE)] = true
  end
end
for block in pairs(blocks) do
  if is_empty(block) then redis.call('ZREM', K.observation_blocks, int(block)) end
end
