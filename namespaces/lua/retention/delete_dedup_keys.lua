-- Deletes the entries "<dedup key> <switch count>" whose dedup key is gone.
-- ARGV: the cutoff, and a cursor. Returns the next.
-- keys: marks
-- include: cutoff
-- flags: allow-oom

check_cutoff()
local page = redis.call('HSCAN', K.marks, ARGV[3], 'MATCH', '* *', 'COUNT', 2000)
for i = 1, #page[2], 2 do
  if redis.call('HEXISTS', K.marks, string.match(page[2][i], '^%S+')) == 0 then
    redis.call('HDEL', K.marks, page[2][i])
  end
end
return page[1]
