-- Reads one part of a large blob, if the blob is still that upload.
-- ARGV: the blob's name, the upload, the part's number.
-- keys: blobs blob_parts
-- flags: no-writes

local stored = redis.call('HGET', K.blobs, ARGV[1]) or ''
if string.match(stored, '^@(%S+)') ~= ARGV[2] then return false end
return redis.call('HGET', K.blob_parts, ARGV[2] .. ' ' .. ARGV[3])
