-- Reads the tasks of an agent that were made around the turn of an event.
-- ARGV: the agent's name, the event's seq.
-- Returns: their records.
-- keys: tasks tasks_by_state
-- flags: no-writes

local name, seq = ARGV[1], tonumber(ARGV[2])
local PER_STATE, ANY_AGENT = 50, 500

local function last_event(record)
  return tonumber(string.match(record, '"seqs":"[%d ]-(%d+)"'))
end

-- The members with this prefix around the first whose last event is not before `seq`. Tasks are
-- numbered in about the order of their last events, so this bisects.
local function members_near(prefix)
  local low = redis.call('ZLEXCOUNT', K.tasks_by_state, '-', '(' .. prefix)
  local start, stop = low, redis.call('ZLEXCOUNT', K.tasks_by_state, '-', '(' .. prefix .. '\255')
  local high = stop
  while low < high do
    local middle = math.floor((low + high) / 2)
    local member = redis.call('ZRANGE', K.tasks_by_state, middle, middle)[1]
    local record = redis.call('HGET', K.tasks, int(number_at_end(member)))
    if last_event(record) < seq then low = middle + 1 else high = middle end
  end
  local first, last = math.max(start, low - PER_STATE), math.min(stop, low + PER_STATE) - 1
  return first <= last and redis.call('ZRANGE', K.tasks_by_state, first, last) or {}
end

local found, result, before = {}, {}, 0
local function add(number)
  local record = not found[number] and redis.call('HGET', K.tasks, int(number))
  found[number] = true
  if not record or cjson.decode(record).agent ~= name then return end
  result[#result + 1] = record
  if last_event(record) < seq then before = math.max(before, number) end
end

for _, state in ipairs({ 'ready', 'running', 'waiting', 'done', 'parked', 'dead' }) do
  for _, member in ipairs(members_near(state .. '\n' .. name .. '\n')) do
    add(number_at_end(member))
  end
end
-- A discarded task is in no index.
for number = before + 1, before + ANY_AGENT do add(number) end
return result
