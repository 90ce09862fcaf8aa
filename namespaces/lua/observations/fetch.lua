-- Observations by seq, as far as a budget of bytes goes.
-- ARGV: the budget, then seqs.
-- Returns: how many of the seqs were looked at, and a JSON array of [seq, record, end] for those
--   that exist.
-- keys: observations observation_ends
-- flags: no-writes

local budget, parts, looked = tonumber(ARGV[1]), {}, 0
for index = 2, #ARGV do
  looked = looked + 1
  local record = redis.call('HGET', K.observations, ARGV[index])
  if record then
    local ended = redis.call('HGET', K.observation_ends, ARGV[index]) or ''
    parts[#parts + 1] = '[' .. ARGV[index] .. ',' .. record .. ',"' .. ended .. '"]'
    budget = budget - #record
    if budget <= 0 then break end
  end
end
return { looked, '[' .. table.concat(parts, ',') .. ']' }
