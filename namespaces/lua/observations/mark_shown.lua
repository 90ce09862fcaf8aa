-- Records values that a source was shown, and drops its token's oldest topics past a limit.
-- ARGV: the token's name; the source; a JSON array of [topic id, whether shown as ruled out, keys];
--   the most keys of a topic; the most topics of a token.
-- include: shown size
-- flags: allow-oom

local ENTRY_BYTES = 350
-- Showing the same again soon writes nothing, and so waits for no disk.
local REFRESH_MILLIS = 60000

if board().created == 0 then return end
local owner, reader = reader_id(ARGV[1]), reader_id(ARGV[2])
local max_keys, max_topics, millis = tonumber(ARGV[4]), tonumber(ARGV[5]), math.floor(now() / 1000)

local function drop(member)
  local field = string.sub(member, #owner + SHOWN_TIME_CHARS + 1)
  add_bytes(-redis.call('HSTRLEN', K.shown, field) - ENTRY_BYTES)
  redis.call('HDEL', K.shown, field)
  redis.call('ZREM', K.shown_order, member)
end

-- The new keys and then the earlier ones, as many as are kept; and whether any is news.
local function merge(keys, earlier)
  local is_known, is_listed, has_news = {}, {}, false
  for key in string.gmatch(earlier, '%S+') do is_known[key] = true end
  for _, key in ipairs(keys) do is_listed[key], has_news = true, has_news or not is_known[key] end
  for key in string.gmatch(earlier, '%S+') do
    if #keys < max_keys and not is_listed[key] then keys[#keys + 1] = key end
  end
  return ' ' .. table.concat(keys, ' '), has_news
end

for _, row in ipairs(cjson.decode(ARGV[3])) do
  local field = shown_field(reader, row[1], row[2])
  local stored = redis.call('HGET', K.shown, field) or ''
  local time = string.sub(stored, 1, SHOWN_TIME_CHARS)
  local keys, has_news = merge(row[3], string.sub(stored, SHOWN_TIME_CHARS + 1))
  if has_news or millis - tonumber(time, 16) > REFRESH_MILLIS then
    if time ~= '' then drop(owner .. time .. field) end
    redis.call('HSET', K.shown, field, padded(millis) .. keys)
    redis.call('ZADD', K.shown_order, 0, owner .. padded(millis) .. field)
    add_bytes(SHOWN_TIME_CHARS + #keys + ENTRY_BYTES)
  end
end

local excess = redis.call('ZLEXCOUNT', K.shown_order, '[' .. owner, '(' .. owner .. '\255') - max_topics
for _, member in ipairs(with_prefix(K.shown_order, owner, math.max(excess, 0))) do drop(member) end
