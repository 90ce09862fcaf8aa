-- Reading the board's log.
-- keys: log observations memories run_items directives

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

local OF_RUNS = { run = true, approval = true, action = true }

-- The size of the record that the reader will fetch for an item that has no observation.
local function bytes_elsewhere(item)
  local entry, about = item[2][2], item[2][4]
  local family = string.match(entry, '^%["(%a+)')
  if family ~= 'memory' and not OF_RUNS[family] then
    return redis.call('HSTRLEN', K.directives, about ~= '0' and about or string.sub(item[1], 1, -3))
  end
  local ref = cjson.decode(entry)[6]
  if family == 'memory' then return redis.call('HSTRLEN', K.memories, string.sub(ref, 5)) end
  -- A bare key stands for the run's outcome; see runs/events.py.
  return redis.call('HSTRLEN', K.run_items, #ref == 20 and ref .. 'z' or ref)
end

-- A JSON array of [seq, entry, observation's seq, observation's record] for log items.
-- It ends early once it holds, or points to, `budget` bytes.
local function with_observations(items, budget)
  local parts = {}
  for index, item in ipairs(items) do
    local fields = item[2]
    local record = fields[4] ~= '0' and redis.call('HGET', K.observations, fields[4]) or 'null'
    parts[index] = '[' .. string.sub(item[1], 1, -3) .. ',' .. fields[2] .. ',' .. fields[4]
      .. ',' .. record .. ']'
    budget = budget - #parts[index] - (record == 'null' and bytes_elsewhere(item) or 0)
    if budget <= 0 then break end
  end
  return '[' .. table.concat(parts, ',') .. ']'
end

local function entries_after(seq, count, budget)
  if count == 0 or seq >= board().seq then return '[]' end
  return with_observations(redis.call('XRANGE', K.log, int(seq + 1), '+', 'COUNT', count), budget)
end
