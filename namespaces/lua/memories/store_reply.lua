-- Reads or stores the reply of a write that takes many scripts, so that a resend does not rerun it.
-- ARGV: the write header; and, once the write is done, its reply.
-- include: write
-- flags: allow-oom

if ARGV[2] then return write_once(function() return ARGV[2] end) end
local header = cjson.decode(ARGV[1])
return stored_reply(header.key, header.body) or ''
