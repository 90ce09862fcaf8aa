-- Reads a page of a run's records.
-- ARGV: the run's key, the number to start after, max records, max bytes.
-- include: run_records
-- flags: no-writes

local key, after, bytes_left, found = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[4]), {}
for number = after + 1, after + tonumber(ARGV[3]) do
  local field = key .. 'r' .. padded(number)
  if bytes_left <= 0 or redis.call('HEXISTS', K.run_items, field) == 0 then break end
  found[#found + 1] = encode_record(key, padded(number))
  bytes_left = bytes_left - #found[#found]
end
return found
