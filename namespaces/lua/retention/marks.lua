-- Deletes the notes of further files and turns beside marks that are gone.
-- ARGV: the horizon, and a cursor. Returns the next.
-- keys: marks
-- include: horizon
-- flags: allow-oom

require_horizon()
local page = redis.call('HSCAN', K.marks, ARGV[3], 'MATCH', '* *', 'COUNT', 2000)
for at = 1, #page[2], 2 do
  if redis.call('HEXISTS', K.marks, string.match(page[2][at], '^%S+')) == 0 then
    redis.call('HDEL', K.marks, page[2][at])
  end
end
return page[1]
