-- Starts the journal from which an export reads the board as it is now.
-- ARGV: the token.
-- Returns: the seq; then for each key its type and size.
-- include: snapshot
-- flags: allow-oom

local LENGTH = { hash = 'HLEN', zset = 'ZCARD', stream = 'XLEN', list = 'LLEN', none = 'EXISTS' }

if board().created == 0 then
  raise('not_found', 'The board does not exist. See: blackboard boards.')
end
drop_snapshot()
local result, saved = { board().seq }, { 'seq', int(board().seq) }
for i = 1, KEY_COUNT do
  local key = KEYS[DECLARED + i]
  local name, kind = string.match(key, '[^:]*$'), redis.call('TYPE', key).ok
  result[#result + 1] = { kind, redis.call(LENGTH[kind], key) }
  table.insert(saved, 'kind ' .. name)
  table.insert(saved, kind)
  for index, item in ipairs(kind == 'list' and redis.call('LRANGE', key, 0, -1) or {}) do
    table.insert(saved, name .. '\n' .. (index - 1))
    table.insert(saved, '=' .. item)
  end
end
call_chunked('HSET', K.journal, saved)
start_journal('export')
redis.call('HSET', K.meta, 'journal', 'export')
lease_snapshot(ARGV[1])
return result
