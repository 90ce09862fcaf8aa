-- Adds rows to one key of the snapshot.
-- KEYS: after the declared ones, that key.
-- ARGV: the write header, the token, the key's type, then each row's field and value.
-- include: write snapshot

local key, kind = KEYS[DECLARED + 1], ARGV[3]

local function add(field, value)
  if kind == 'hash' then return redis.pcall('HSET', key, field, value) end
  if kind == 'zset' then return redis.pcall('ZADD', key, value, field) end
  if kind == 'list' then return redis.pcall('RPUSH', key, value) end
  local ok, fields = pcall(cjson.decode, value)
  if not ok or type(fields) ~= 'table' then return { err = 'not a log entry' } end
  return redis.pcall('XADD', key, field, unpack(fields))
end

return write_once(function()
  require_snapshot(ARGV[2])
  for i = 4, #ARGV, 2 do
    local reply = add(ARGV[i], ARGV[i + 1])
    if type(reply) == 'table' and reply.err then
      -- Only the snapshot was written to. Changing its token keeps it from ever being installed.
      lease_snapshot('spoilt')
      raise('invalid_input', 'rows are not those of an export (' .. reply.err .. ').',
        { field = 'rows' })
    end
  end
end)
