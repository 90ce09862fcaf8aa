-- Reads blobs by name, until the reply is large.
-- ARGV: the bytes at which to stop, then names.
-- Returns: each one's stored form, or '' if there is none.
-- keys: blobs
-- flags: no-writes

local found, room = {}, tonumber(ARGV[1])
for at = 2, #ARGV do
  found[at - 1] = redis.call('HGET', K.blobs, ARGV[at]) or ''
  room = room - #found[at - 1]
  if room <= 0 then break end
end
return found
