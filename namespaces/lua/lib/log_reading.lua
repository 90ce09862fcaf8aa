-- Reading the board's log.
-- keys: log observations

local function time_of(item)
  return tonumber(string.match(item[2][2], '^%["[^"]*",(%d+)'))
end

-- The commit time of the entry `seq`, or 0 if the log does not have it.
local function time_at(seq)
  local found = seq > 0 and redis.call('XRANGE', K.log, int(seq), int(seq))[1]
  return found and time_of(found) or 0
end

-- The oldest seq that the log has; one past its head when it is empty.
local function first_seq()
  -- Retention may leave single older entries, which unfinished tasks need.
  local trimmed = redis.call('HGET', K.meta, 'first')
  if trimmed then return tonumber(trimmed) end
  local oldest = redis.call('XRANGE', K.log, '-', '+', 'COUNT', 1)[1]
  return oldest and tonumber(string.match(oldest[1], '^%d+')) or board().seq + 1
end

-- A JSON array of [seq, entry, observation's seq, observation's record] for log items.
-- It ends early once it holds `budget` bytes.
local function with_observations(items, budget)
  local parts = {}
  for index, item in ipairs(items) do
    local fields = item[2]
    local record = fields[4] ~= '0' and redis.call('HGET', K.observations, fields[4]) or 'null'
    parts[index] = '[' .. string.sub(item[1], 1, -3) .. ',' .. fields[2] .. ',' .. fields[4]
      .. ',' .. record .. ']'
    budget = budget - #parts[index]
    if budget <= 0 then break end
  end
  return '[' .. table.concat(parts, ',') .. ']'
end

local function entries_after(seq, count, budget)
  if count == 0 or seq >= board().seq then return '[]' end
  return with_observations(redis.call('XRANGE', K.log, int(seq + 1), '+', 'COUNT', count), budget)
end
