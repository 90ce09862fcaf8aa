-- Stores the terms and entities of memories, except for those that have been erased meanwhile.
-- ARGV: when the board that they were read from was created, then pairs of a memory's seq and its analysis.
-- keys: memories memory_analyses
-- include: size

if board().created ~= tonumber(ARGV[1]) then return end
for index = 2, #ARGV, 2 do
  local seq, analysis = ARGV[index], ARGV[index + 1]
  if redis.call('HEXISTS', K.memories, seq) == 1 then
    add_bytes(#analysis - redis.call('HSTRLEN', K.memory_analyses, seq))
    redis.call('HSET', K.memory_analyses, seq, analysis)
  end
end
