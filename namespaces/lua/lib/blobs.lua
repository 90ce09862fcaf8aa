-- Deleting blobs and their parts. stores/blobs.py describes the layout.
-- keys: blobs blobs_in_order blob_parts blob_uploads
-- include: size

local BLOB_BYTES = 160

-- Parses the "<parts> <bytes>" at the end of `text`.
local function parse_size(text)
  local parts, bytes = string.match(text or '0 0', '(%d+) (%d+)$')
  return tonumber(parts), tonumber(bytes)
end

local function drop_parts(upload, parts, bytes)
  for part = 0, parts - 1 do redis.call('HDEL', K.blob_parts, upload .. ' ' .. part) end
  add_bytes(-bytes)
end

local function drop_blob(name)
  local stored = redis.call('HGET', K.blobs, name)
  if not stored then return end
  local upload = string.match(stored, '^@(%S+)')
  if upload then drop_parts(upload, parse_size(stored)) end
  redis.call('HDEL', K.blobs, name)
  redis.call('ZREM', K.blobs_in_order, name)
  add_bytes(-BLOB_BYTES - 2 * #name - #stored)
end
