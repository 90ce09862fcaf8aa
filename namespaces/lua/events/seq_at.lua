-- Finds the last seq at a past moment.
-- ARGV: 'seq' or 'time', and the moment.
-- include: log_reader
-- flags: no-writes

local first, moment = first_seq(), tonumber(ARGV[2])
local seq = math.min(moment, board().seq)
if ARGV[1] == 'time' then
  local low, high = first - 1, board().seq
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if time_at(middle) <= moment then low = middle else high = middle - 1 end
  end
  seq = low
end
if first > 1 and seq < first then
  raise('history_trimmed', 'That moment is older than the history that this board keeps, which '
    .. 'starts at seq ' .. int(first) .. '. Ask for a later one.', { first = first })
end
return seq
