-- Copies a slice of the log, with some entries replaced. The last slice replaces the log.
-- ARGV: a token; the id after which the slice starts, '0-0' for the first; the id at which it ends,
--   '+' for the last; the new entries by id, as a JSON object.
-- Returns: 1, or 0 if the token may not copy now, and must start again.
-- keys: log log_copy
-- include: lease revisions
-- flags: allow-oom

local TIMEOUT = 10 * 1000000
local token, after, last, changes = ARGV[1], ARGV[2], ARGV[3], cjson.decode(ARGV[4])
if board().created == 0 then return 1 end
if after == '0-0' then
  if not lease_is_free('log_copy', '', token) then return 0 end
  redis.call('UNLINK', K.log_copy)
elseif not held_lease('log_copy', '', token) then
  return 0
end
grant_lease('log_copy', '', { token = token }, TIMEOUT)

for _, item in ipairs(redis.call('XRANGE', K.log, '(' .. after, last)) do
  local id, fields = item[1], item[2]
  fields[2] = changes[id] or fields[2]
  redis.call('XADD', K.log_copy, id, unpack(fields))
end
if last == '+' then
  redis.call('UNLINK', K.log)
  if redis.call('EXISTS', K.log_copy) == 1 then redis.call('RENAME', K.log_copy, K.log) end
  drop_lease('log_copy', '')
  bump_revision('erasures')
end
return 1
