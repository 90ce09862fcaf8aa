-- Stores vectors, except for records that may have been erased while the vectors were computed.
-- ARGV: the count of erasures when the texts were read, then pairs: an id and its vector.
-- keys: memories memory_vectors
-- include: revisions

local nothing_erased = board().created ~= 0 and revision('erasures') == tonumber(ARGV[1])
for index = 2, #ARGV, 2 do
  local id = ARGV[index]
  local is_topic = #id > 15
  if is_topic and nothing_erased or not is_topic and redis.call('HEXISTS', K.memories, id) == 1 then
    redis.call('HSET', K.memory_vectors, id, ARGV[index + 1])
  end
end
