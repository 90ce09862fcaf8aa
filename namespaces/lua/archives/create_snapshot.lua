-- Copies the board's keys, atomically.
-- ARGV: the token.
-- Returns: the seq; then for each key its type and size.
-- include: snapshot

local LENGTH = { hash = 'HLEN', zset = 'ZCARD', stream = 'XLEN', list = 'LLEN', none = 'EXISTS' }

if board().created == 0 then
  raise('not_found', 'The board does not exist. See: blackboard boards.')
end
drop_snapshot()
local result = { board().seq }
for i = 1, KEY_COUNT do
  local key, copy = KEYS[DECLARED + i], KEYS[DECLARED + KEY_COUNT + i]
  local kind = redis.call('TYPE', key).ok
  result[#result + 1] = { kind, redis.call(LENGTH[kind], key) }
  redis.call('COPY', key, copy)
end
lease_snapshot(ARGV[1])
return result
