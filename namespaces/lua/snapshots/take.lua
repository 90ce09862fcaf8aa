-- Copies the board, at one moment.
-- ARGV: the token.
-- Returns: the seq; then for each key its type and size.
-- include: snapshot

local SIZE = { hash = 'HLEN', zset = 'ZCARD', stream = 'XLEN', list = 'LLEN', none = 'EXISTS' }

if board().created == 0 then
  refuse('not_found', 'The board does not exist. See: blackboard boards.')
end
drop_snapshot()
local result = { board().seq }
for part = 1, PARTS do
  local key, copy = KEYS[DECLARED + part], KEYS[DECLARED + PARTS + part]
  local kind = redis.call('TYPE', key).ok
  result[#result + 1] = { kind, redis.call(SIZE[kind], key) }
  redis.call('COPY', key, copy)
end
hold_snapshot(ARGV[1])
return result
