-- Reading the board's log. An item is what XRANGE returns: { "<seq>-0", { 'e', the entry as JSON,
-- 'o', the seq of its observation or '0' } }.
-- keys: log observations memories run_items directives

local function entry_time(item)
  return tonumber(string.match(item[2][2], '^%["[^"]*",(%d+)'))
end

-- The commit time of the entry `seq`, or 0 if the log does not have it.
local function time_at(seq)
  local found = seq > 0 and redis.call('XRANGE', K.log, int(seq), int(seq))[1]
  return found and entry_time(found) or 0
end

-- The oldest seq in the log, or head + 1 if the log is empty.
local function first_seq()
  -- Retention may keep single older entries that unfinished tasks need, so its record comes first.
  local trimmed = redis.call('HGET', K.meta, 'first')
  if trimmed then return tonumber(trimmed) end
  local oldest = redis.call('XRANGE', K.log, '-', '+', 'COUNT', 1)[1]
  return oldest and tonumber(string.match(oldest[1], '^%d+')) or board().seq + 1
end

local RUN_FAMILIES = { run = true, approval = true, action = true }

-- For an item without an observation: the size of the record that the reader will fetch for it.
local function referenced_bytes(item)
  local entry, record_seq = item[2][2], item[2][4]
  local family = string.match(entry, '^%["(%a+)')
  if family ~= 'memory' and not RUN_FAMILIES[family] then
    local command_seq = record_seq ~= '0' and record_seq or string.sub(item[1], 1, -3)
    return redis.call('HSTRLEN', K.directives, command_seq)
  end
  local ref = cjson.decode(entry)[6]
  if family == 'memory' then return redis.call('HSTRLEN', K.memories, string.sub(ref, 5)) end
  -- A run's key alone refers to its outcome; see stores/runs/events.py.
  return redis.call('HSTRLEN', K.run_items, #ref == 20 and ref .. 'z' or ref)
end

-- Encodes log items as a JSON array of [seq, entry, observation's seq, observation's record]. Stops
-- once the entries and the records that they refer to take `bytes_left` bytes. Entries about different
-- items of one list share its record: all but the first have `true` in its place.
local function encode_entries(items, bytes_left)
  local parts, lists = {}, {}
  local call, find, sub, observations = redis.call, string.find, string.sub, K.observations
  for index, item in ipairs(items) do
    local entry, about = item[2][2], item[2][4]
    local position = find(entry, '"item":', 1, true) and string.match(entry, '"item":(%d+)}')
    local sent = position and lists[about]
    local record = sent and not sent[position] and 'true'
      or about ~= '0' and call('HGET', observations, about) or 'null'
    if position and record ~= 'null' then
      lists[about] = sent or {}
      lists[about][position] = true
    end
    local part = '[' .. sub(item[1], 1, -3) .. ',' .. entry .. ',' .. about .. ',' .. record .. ']'
    parts[index] = part
    bytes_left = bytes_left - #part - (record == 'null' and referenced_bytes(item) or 0)
    if bytes_left <= 0 then break end
  end
  return '[' .. table.concat(parts, ',') .. ']'
end

local function entries_after(seq, count, bytes_left)
  if count == 0 or seq >= board().seq then return '[]' end
  return encode_entries(redis.call('XRANGE', K.log, int(seq + 1), '+', 'COUNT', count), bytes_left)
end
