-- Takes a lease, or extends one's own.
-- ARGV: kind, id, token, microseconds, and '1' to take it even if it has not expired.
-- Returns: 1 if the token now holds it.
-- include: lease
-- flags: allow-oom

local kind, id, token = ARGV[1], ARGV[2], ARGV[3]
if board().created == 0 or not (ARGV[5] == '1' or lease_is_free(kind, id, token)) then return 0 end
grant_lease(kind, id, { token = token }, tonumber(ARGV[4]))
return 1
