-- The stored reply of a write that takes many scripts, so that a resend does not run it again.
-- ARGV: the stamp; and, once the write is done, its reply.
-- include: write
-- flags: allow-oom

if ARGV[2] then return once(function() return ARGV[2] end) end
local stamp = cjson.decode(ARGV[1])
return earlier_reply(stamp.key, stamp.body) or ''
