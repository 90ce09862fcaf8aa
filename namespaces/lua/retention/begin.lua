-- Moves the start of the log, if a sweep is due.
-- ARGV: the microseconds and the entries to keep.
-- Returns: nothing; or when the board was created, the log's first seq, the time before which
--   finished work is let go, and the time.
-- include: log_reading
-- flags: allow-oom

local age, most, header = tonumber(ARGV[1]), tonumber(ARGV[2]), board()
if header.created == 0 then return {} end
local stored = redis.call('HMGET', K.meta, 'cursor', 'swept')
local cursor, swept = tonumber(stored[1]) or 0, tonumber(stored[2]) or header.created
local first = first_seq()
local wanted = math.max(first, header.seq + 1 - most)

-- A sweep reads all that is kept, so it waits until a tenth of that can go.
if now() - swept < age / 10 and math.min(wanted, cursor) - first < math.max(most / 10, 1) then
  return {}
end

local high = header.seq
while wanted < high do
  local middle = math.floor((wanted + high) / 2)
  if time_at(middle) < now() - age then wanted = middle + 1 else high = middle end
end
-- The cursor's own entry stays, and so the log is never empty.
first = math.max(first, math.min(wanted, cursor))
if first > 1 then redis.call('HSET', K.meta, 'first', int(first)) end

-- The controller needs a task's record for as long as it has not read what the task wrote.
local before = first > 1 and time_at(first) or 0
if cursor == header.seq then before = math.max(before, now() - age) end
return { header.created, first, before, now() }
