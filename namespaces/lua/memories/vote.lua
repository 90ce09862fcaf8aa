-- Records a vote on a hit. It replaces the same source's vote for the same query.
-- ARGV: the write header; a memory's seq or a topic's id; 'memory' or 'topic'; the vote key, which
--   identifies the source and query; the vote.
-- include: write memories

local MAX_VOTES = 32
local id, vote_key = ARGV[2], ARGV[4]

return write_once(function(header)
  if ARGV[3] == 'memory' and not memory_info(id) then return end
  local lines = { vote_key .. ' ' .. ARGV[5] }
  for line in string.gmatch(redis.call('HGET', K.memory_votes, id) or '', '[^\n]+') do
    if #lines < MAX_VOTES and string.sub(line, 1, #vote_key) ~= vote_key then
      lines[#lines + 1] = line
    end
  end
  redis.call('HSET', K.memory_votes, id, table.concat(lines, '\n'))
  mark_changed(id)
  record_change_by(header.source)
end)
