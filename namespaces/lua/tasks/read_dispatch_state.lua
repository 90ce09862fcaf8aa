-- Reads the hash fields that the dispatch stage needs.
-- ARGV: a JSON array of [the name of a hash, fields].
-- Returns: for each, the values of its fields.
-- keys: tasks chain_budgets gatherings failure_streaks failure_breakers known_triggers
-- keys: promotion_counts
-- flags: no-writes

local result = {}
for index, request in ipairs(cjson.decode(ARGV[1])) do
  result[index] = call_chunked('HMGET', K[request[1]], request[2])
end
return result
