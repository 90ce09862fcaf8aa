-- The start of every script: the board's metadata, the clock, errors and notifications.
-- keys: meta journal

local exit_hooks, signals, cached_meta, cached_now = {}, {}, nil, nil

-- Formats an integer. Lua would print a large one with an exponent, and cjson would round it.
local function int(number)
  return string.format('%d', number)
end

-- Ends the script with an error from model/errors.py. Lua has no rollback, so call it before the
-- first write.
local function raise(code, message, details)
  error({ api_error = { code = code, message = message, details = details } })
end

-- Runs `hook` when the script ends, even by an error.
local function on_exit(hook)
  exit_hooks[#exit_hooks + 1] = hook
end

-- Wakes those who wait for `signal` on this board. A notification is only a hint: it may be lost.
local function notify(signal)
  signals[signal] = true
end

-- The board's metadata. `created` is 0 if the board does not exist.
local function board()
  if not cached_meta then
    local fields =
      redis.call('HMGET', K.meta, 'format', 'created', 'seq', 'time', 'skew', 'bytes', 'journal')
    if fields[1] and fields[1] ~= FORMAT then
      raise('unsupported_format', 'This board is stored in format ' .. fields[1]
        .. ', and this release reads format ' .. FORMAT .. '. Upgrade the server.')
    end
    cached_meta = { journal = fields[7] }
    for index, name in ipairs({ 'created', 'seq', 'time', 'skew', 'bytes' }) do
      cached_meta[name] = tonumber(fields[index + 1]) or 0
    end
  end
  return cached_meta
end

-- Microseconds since 1970. Constant during a script, and never before the log's last entry.
local function now()
  if not cached_now then
    local time = redis.call('TIME')
    cached_now = math.max(time[1] * 1000000 + time[2] + board().skew, board().time)
  end
  return cached_now
end

-- Calls `command` on `key` in chunks, because `unpack` fails near 8,000 arguments. The chunk size
-- is even, so that pairs stay together. Array replies are concatenated.
local function call_chunked(command, key, arguments)
  local replies = {}
  for first = 1, #arguments, 2000 do
    local reply = redis.call(command, key,
      unpack(arguments, first, math.min(first + 1999, #arguments)))
    if type(reply) == 'table' then
      for _, item in ipairs(reply) do replies[#replies + 1] = item end
    end
  end
  return replies
end

-- Collects pairs for one HSET or ZADD to `key`, since a command costs far more than its arguments.
-- Returns `put(a, b)` and `flush()`. Flush before reading the key; the script's end does so too.
local function batched(command, key)
  local arguments, count = nil, 0
  local function flush()
    if count > 0 then call_chunked(command, key, arguments) end
    arguments, count = arguments and {}, 0
  end
  return function(a, b)
    if not arguments then
      arguments = {}
      on_exit(flush)
    end
    arguments[count + 1], arguments[count + 2], count = a, b, count + 2
  end, flush
end

-- Up to `count` members (-1 for all) of a lexicographic index that start with `prefix`.
local function with_prefix(key, prefix, count)
  return redis.call('ZRANGEBYLEX', key, '[' .. prefix, '(' .. prefix .. '\255', 'LIMIT', 0, count)
end

-- Formats a number so that it sorts as text, as Python's `keys.padded` does.
local function padded(number)
  return string.format('%012x', number)
end

-- The padded number that a member of an index ends with.
local function number_at_end(member)
  return tonumber(string.sub(member, -12), 16)
end

-- Runs a script's body, then its exit hooks, and publishes its notifications.
local function run_script(body)
  local ok, result = pcall(function()
    if not ANY_FORMAT and board().journal then start_journal(board().journal) end
    return body()
  end)
  for _, hook in ipairs(exit_hooks) do hook() end
  for signal in pairs(signals) do redis.call('PUBLISH', NOTIFICATIONS, K.meta .. ' ' .. signal) end
  if ok then return result end
  if type(result) == 'table' and result.api_error then
    return redis.error_reply('REFUSED ' .. cjson.encode(result.api_error))
  end
  error(result, 0)
end
