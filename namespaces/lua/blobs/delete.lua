-- Deletes a slice of the blobs whose names have a prefix. The last slice stores the reply, so that
-- a resent request goes on if it was cut short, and spares later blobs if it was not.
-- ARGV: the stamp, the prefix.
-- Returns: how many it deleted, and 1 if there may be more.
-- include: write blobs
-- flags: allow-oom

local SLICE, SLICE_BYTES = 500, 16 * 1024 * 1024

local stamp = cjson.decode(ARGV[1])
if board().created == 0 or earlier_reply(stamp.key, stamp.body) then return { 0, 0 } end
admit(stamp)
local before = board().bytes
local names = with_prefix(K.blobs_in_order, ARGV[2], SLICE)
for count, name in ipairs(names) do
  drop_blob(name)
  if count == SLICE or before - board().bytes > SLICE_BYTES then return { count, 1 } end
end
store_reply(stamp.key, stamp.body, '')
return { #names, 0 }
