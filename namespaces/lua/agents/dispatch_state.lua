-- What the dispatcher needs to know for one turn.
-- ARGV: a JSON array of [the name of a hash, fields].
-- Returns: for each, the values of its fields.
-- keys: tasks chain_budgets gatherings failure_streaks failure_breakers known_triggers
-- flags: no-writes

local wanted, result = cjson.decode(ARGV[1]), {}
for index, request in ipairs(wanted) do
  result[index] = call_many('HMGET', K[request[1]], request[2])
end
return result
