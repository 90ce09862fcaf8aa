-- Deletes a batch of the blobs whose names have a prefix. Only the last batch stores the reply, so
-- a resent request continues if it was interrupted, and otherwise leaves newer blobs alone.
-- ARGV: the write header, the prefix.
-- Returns: how many it deleted, and 1 if there may be more.
-- include: write blobs
-- flags: allow-oom

local BATCH_SIZE, BATCH_BYTES = 500, 16 * 1024 * 1024

local header = cjson.decode(ARGV[1])
if board().created == 0 or stored_reply(header.key, header.body) then return { 0, 0 } end
begin_write(header)
local before = board().bytes
local names = with_prefix(K.blobs_in_order, ARGV[2], BATCH_SIZE)
for count, name in ipairs(names) do
  drop_blob(name)
  if count == BATCH_SIZE or before - board().bytes > BATCH_BYTES then return { count, 1 } end
end
store_reply(header.key, header.body, '')
return { #names, 0 }
