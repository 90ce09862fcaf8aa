-- What every script starts with: the board's header, the clock, refusals and notices.
-- keys: meta

local finishers, notices, header, clock = {}, {}, nil, nil

-- Lua prints large numbers with an exponent, and cjson rounds them.
local function int(number)
  return string.format('%d', number)
end

-- Ends the script with one of the errors in errors.py. Call it before the first write.
local function refuse(code, message, details)
  error({ refusal = { code = code, message = message, details = details } })
end

-- Runs `finish` when the script ends, however it ends.
local function at_end(finish)
  finishers[#finishers + 1] = finish
end

-- Wakes whoever waits for `signal` on this board. A notice is a hint, and may be lost.
local function notify(signal)
  notices[signal] = true
end

-- The board's header. `created` is 0 when the board does not exist.
local function board()
  if not header then
    local f = redis.call('HMGET', K.meta, 'format', 'created', 'seq', 'time', 'skew', 'bytes')
    if f[1] and f[1] ~= FORMAT then
      refuse('unsupported_format', 'This board is stored in format ' .. f[1]
        .. ', and this release reads format ' .. FORMAT .. '. Upgrade the server.')
    end
    header = {}
    for index, name in ipairs({ 'created', 'seq', 'time', 'skew', 'bytes' }) do
      header[name] = tonumber(f[index + 1]) or 0
    end
  end
  return header
end

-- Microseconds since 1970: one moment for the whole script, never before the log's last entry.
local function now()
  if not clock then
    local time = redis.call('TIME')
    clock = math.max(time[1] * 1000000 + time[2] + board().skew, board().time)
  end
  return clock
end

-- Calls `command` on `key` with any number of arguments: `unpack` fails near 8,000.
-- The step is even, so that pairs stay together. Array replies are joined.
local function call_many(command, key, arguments)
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

-- The members of a lexicographic index that start with `prefix`.
local function with_prefix(key, prefix, count)
  return redis.call('ZRANGEBYLEX', key, '[' .. prefix, '(' .. prefix .. '\255', 'LIMIT', 0, count)
end

-- A number that sorts as text. Python's `keys.padded` gives the same.
local function padded(number)
  return string.format('%012x', number)
end

local function run(body)
  local ok, result = pcall(function()
    if not ANY_FORMAT then board() end
    return body()
  end)
  for _, finish in ipairs(finishers) do finish() end
  for signal in pairs(notices) do redis.call('PUBLISH', NOTICES, K.meta .. ' ' .. signal) end
  if ok then return result end
  if type(result) == 'table' and result.refusal then
    return redis.error_reply('REFUSED ' .. cjson.encode(result.refusal))
  end
  error(result, 0)
end
