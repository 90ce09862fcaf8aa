-- Looks through the next few blocks for a source's observations, without decoding any.
-- ARGV: the source's name as JSON, the seq to start after, the size of a block, how many blocks, and
--   the most bytes to read.
-- Returns: the last seq that it covered, or 0 at the end; and the seqs that may be the source's.
-- keys: observations observation_blocks
-- flags: no-writes

local wanted, after = '[' .. ARGV[1] .. ',', tonumber(ARGV[2])
local size, count = tonumber(ARGV[3]), tonumber(ARGV[4])
local blocks = redis.call('ZRANGEBYSCORE', K.observation_blocks, math.floor((after + 1) / size),
  '+inf', 'LIMIT', 0, count + 1)
local found, covered, bytes_left = {}, 0, tonumber(ARGV[5])
for at = 1, math.min(count, #blocks) do
  local start = tonumber(blocks[at]) * size
  covered = start + size - 1
  for seq = math.max(start, after + 1), covered do
    local record = redis.call('HGET', K.observations, seq)
    if record then
      if string.find(record, wanted, 1, true) then found[#found + 1] = seq end
      bytes_left = bytes_left - #record
      if bytes_left <= 0 then return { seq, found } end
    end
  end
end
return { #blocks > count and covered or 0, found }
