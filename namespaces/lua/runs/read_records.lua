-- A page of a run's records.
-- ARGV: the run's key, the number to start after, most records, most bytes.
-- include: run_records
-- flags: no-writes

local key, after, budget, found = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[4]), {}
for number = after + 1, after + tonumber(ARGV[3]) do
  if budget <= 0 or redis.call('HEXISTS', K.run_items, key .. 'r' .. padded(number)) == 0 then break end
  found[#found + 1] = whole_record(key, padded(number))
  budget = budget - #found[#found]
end
return found
