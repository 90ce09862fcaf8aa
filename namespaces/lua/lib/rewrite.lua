-- Asking for a rewrite of Redis's files, which hold deleted data until then.

local is_rewrite_requested = false

-- The message is `REWRITE` in erasure/files.py.
local function request_rewrite()
  if is_rewrite_requested then return end
  is_rewrite_requested = true
  redis.call('PUBLISH', NOTIFICATIONS, 'bb:{rewrite}')
end
