-- Blobs as they are stored; see blobs.py.
-- keys: blobs blobs_in_order blob_parts blob_uploads
-- include: size

local BLOB_BYTES = 160

-- The number of parts and of bytes in "<parts> <bytes>".
local function extent(text)
  local parts, bytes = string.match(text or '0 0', '(%d+) (%d+)$')
  return tonumber(parts), tonumber(bytes)
end

local function drop_parts(upload, parts, bytes)
  for part = 0, parts - 1 do redis.call('HDEL', K.blob_parts, upload .. ' ' .. part) end
  charge(-bytes)
end

local function drop_blob(name)
  local stored = redis.call('HGET', K.blobs, name)
  if not stored then return end
  if string.sub(stored, 1, 1) == '@' then drop_parts(string.match(stored, '^@(%S+)'), extent(stored)) end
  redis.call('HDEL', K.blobs, name)
  redis.call('ZREM', K.blobs_in_order, name)
  charge(-BLOB_BYTES - 2 * #name - #stored)
end
