-- Moves the start of the log, if a sweep is due.
-- ARGV: the microseconds and the entries to keep.
-- Returns: nothing if no sweep is due; else the fields of `Cutoff` in retention/cutoff.py.
-- include: log_reader
-- flags: allow-oom

local max_age, max_entries = tonumber(ARGV[1]), tonumber(ARGV[2])
if board().created == 0 then return {} end
local stored = redis.call('HMGET', K.meta, 'cursor', 'swept', 'dispatched', 'busy')
local cursor, swept = tonumber(stored[1]) or 0, tonumber(stored[2]) or board().created
-- Events that wait for their tasks are kept, unless they wait for the space that a sweep frees.
if stored[3] and stored[4] ~= '' then cursor = tonumber(stored[3]) end
local first = first_seq()
local low = math.max(first, board().seq + 1 - max_entries)

-- A sweep reads all that is kept, so it waits until a tenth of that can be deleted.
local excess = math.min(low, cursor) - first
if now() - swept < max_age / 10 and excess < math.max(max_entries / 10, 1) then return {} end

local high = board().seq
while low < high do
  local middle = math.floor((low + high) / 2)
  if time_at(middle) < now() - max_age then low = middle + 1 else high = middle end
end
-- The cursor's own entry stays, and so the log is never empty.
first = math.max(first, math.min(low, cursor))
if first > 1 then redis.call('HSET', K.meta, 'first', int(first)) end

-- The controller needs a task's record for as long as it has not read what the task wrote.
local before = first > 1 and time_at(first) or 0
if cursor == board().seq then before = math.max(before, now() - max_age) end
return { board().created, first, before, now() }
