-- Reads blobs by name, until the reply is large.
-- ARGV: max bytes, then names.
-- Returns: each one's stored form, or '' if there is none.
-- keys: blobs
-- flags: no-writes

local found, bytes_left = {}, tonumber(ARGV[1])
for i = 2, #ARGV do
  found[i - 1] = redis.call('HGET', K.blobs, ARGV[i]) or ''
  bytes_left = bytes_left - #found[i - 1]
  if bytes_left <= 0 then break end
end
return found
