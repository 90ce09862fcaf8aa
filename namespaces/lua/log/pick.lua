-- The entries with the given seqs, leaving out those that were trimmed.
-- ARGV: seqs.
-- include: log_reading
-- flags: no-writes

local items = {}
for _, seq in ipairs(ARGV) do
  items[#items + 1] = redis.call('XRANGE', K.log, seq, seq)[1]
end
return with_observations(items, math.huge)
