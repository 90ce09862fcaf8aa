-- Memories by seq, as far as a budget of bytes goes.
-- ARGV: the budget, then seqs.
-- Returns: the time, how many of the seqs were looked at, and a JSON array of
--   [seq, record, end, the places of the first duplicates folded into it] for those that exist.
-- keys: memories memory_ends memory_folds
-- flags: no-writes

local budget, parts, looked = tonumber(ARGV[1]), {}, 0
local any_folds = redis.call('EXISTS', K.memory_folds) == 1
for index = 2, #ARGV do
  local seq = ARGV[index]
  local record = redis.call('HGET', K.memories, seq)
  looked = looked + 1
  if record then
    local ended = redis.call('HGET', K.memory_ends, seq) or ''
    local folds = any_folds and table.concat(with_prefix(K.memory_folds, padded(seq), 20), ' ') or ''
    parts[#parts + 1] = '[' .. seq .. ',' .. record .. ',"' .. ended .. '","' .. folds .. '"]'
    budget = budget - #record
    if budget <= 0 then break end
  end
end
return { now(), looked, '[' .. table.concat(parts, ',') .. ']' }
