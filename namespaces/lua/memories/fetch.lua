-- Reads memories by seq, up to a size limit.
-- ARGV: max bytes, then seqs.
-- Returns: the time, how many seqs were scanned, and a JSON array of [seq, record, end, the members
--   of `memory_folds` for its first duplicates] for those that exist.
-- keys: memories memory_ends memory_folds
-- flags: no-writes

local bytes_left, parts, scanned = tonumber(ARGV[1]), {}, 0
local has_merges = redis.call('EXISTS', K.memory_folds) == 1
for index = 2, #ARGV do
  local seq = ARGV[index]
  local record = redis.call('HGET', K.memories, seq)
  scanned = scanned + 1
  if record then
    local ended = redis.call('HGET', K.memory_ends, seq) or ''
    local merged = has_merges and with_prefix(K.memory_folds, padded(seq), 20)
    local duplicates = merged and table.concat(merged, ' ') or ''
    parts[#parts + 1] = '[' .. seq .. ',' .. record .. ',"' .. ended .. '","' .. duplicates .. '"]'
    bytes_left = bytes_left - #record
    if bytes_left <= 0 then break end
  end
end
return { now(), scanned, '[' .. table.concat(parts, ',') .. ']' }
