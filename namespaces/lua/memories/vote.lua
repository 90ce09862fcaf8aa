-- Records a vote on a hit. It replaces the same source's vote for the same query.
-- ARGV: the stamp; a memory's seq or a topic's id; 'memory' or 'topic'; the ballot; the vote.
-- include: write memory

local MOST_VOTES = 32
local id, ballot = ARGV[2], ARGV[4]

return once(function(stamp)
  if ARGV[3] == 'memory' and not head_of(id) then return end
  local lines = { ballot .. ' ' .. ARGV[5] }
  for line in string.gmatch(redis.call('HGET', K.memory_votes, id) or '', '[^\n]+') do
    if #lines < MOST_VOTES and string.sub(line, 1, #ballot) ~= ballot then
      lines[#lines + 1] = line
    end
  end
  redis.call('HSET', K.memory_votes, id, table.concat(lines, '\n'))
  touch(id)
  touched_by(stamp.source)
end)
