-- The first of the entries with the given seqs that fit, leaving out those that were trimmed.
-- ARGV: most bytes, then seqs.
-- include: log_reading
-- flags: no-writes

local items = {}
for at = 2, #ARGV do
  items[#items + 1] = redis.call('XRANGE', K.log, ARGV[at], ARGV[at])[1]
end
return with_observations(items, tonumber(ARGV[1]))
