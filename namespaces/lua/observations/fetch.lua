-- Reads observations by seq, up to a size limit.
-- ARGV: max bytes, then seqs.
-- Returns: how many seqs were scanned, and a JSON array of [seq, record, end] for those that exist.
-- keys: observations observation_ends
-- flags: no-writes

local bytes_left, parts, scanned = tonumber(ARGV[1]), {}, 0
for index = 2, #ARGV do
  scanned = scanned + 1
  local record = redis.call('HGET', K.observations, ARGV[index])
  if record then
    local ended = redis.call('HGET', K.observation_ends, ARGV[index]) or ''
    parts[#parts + 1] = '[' .. ARGV[index] .. ',' .. record .. ',"' .. ended .. '"]'
    bytes_left = bytes_left - #record
    if bytes_left <= 0 then break end
  end
end
return { scanned, '[' .. table.concat(parts, ',') .. ']' }
