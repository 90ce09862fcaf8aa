-- Returns: a command that other scripts need and this user may not run, or nil.
-- flags: no-writes

local key = K.meta
-- One for each of the ACL categories that the scripts use.
local needed = {
  { 'EVAL', '', '0' }, { 'PUBLISH', NOTIFICATIONS, '' }, { 'TIME' }, { 'UNLINK', key },
  { 'SET', key, '' }, { 'HSET', key, '', '' }, { 'RPUSH', key, '' }, { 'ZADD', key, '0', '' },
  { 'XADD', key, '*', '', '' }, { 'XRANGE', key, '-', '+' },
}
for _, command in ipairs(needed) do
  local is_known, is_allowed = pcall(redis.acl_check_cmd, unpack(command))
  if is_known and not is_allowed then return command[1] end
end
