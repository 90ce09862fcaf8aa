-- Drops the snapshot.
-- ARGV: the token that must hold it; or '' for any holder; or '-' to drop it only if it has
--   expired; or '+' to drop it unless it is an export's.
-- include: snapshot
-- flags: allow-oom

local token = ARGV[1]
local has_expired = token == '-' and pop_due_timer('snapshot', '')
local is_any = token == '' or (token == '+' and board().journal ~= 'export')
if is_any or has_expired or held_lease('snapshot', '', token) then drop_snapshot() end
