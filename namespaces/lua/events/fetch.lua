-- Reads log entries by seq, up to a size limit. Skips those that were trimmed.
-- ARGV: max bytes, then seqs.
-- include: log_reader
-- flags: no-writes

local items = {}
for i = 2, #ARGV do
  items[#items + 1] = redis.call('XRANGE', K.log, ARGV[i], ARGV[i])[1]
end
return encode_entries(items, tonumber(ARGV[1]))
