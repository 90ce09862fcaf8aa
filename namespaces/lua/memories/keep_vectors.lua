-- Stores vectors, but none for what was erased while they were being made.
-- ARGV: the count of erasures when the texts were read, then pairs: an id and its vector.
-- keys: memories memory_vectors
-- include: revisions

local undisturbed = board().created ~= 0 and revision('erasures') == tonumber(ARGV[1])
for index = 2, #ARGV, 2 do
  local id = ARGV[index]
  local is_topic = #id > 15
  if is_topic and undisturbed or not is_topic and redis.call('HEXISTS', K.memories, id) == 1 then
    redis.call('HSET', K.memory_vectors, id, ARGV[index + 1])
  end
end
