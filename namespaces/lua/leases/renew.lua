-- Extends leases.
-- ARGV: kind, id, token and microseconds, for each.
-- Returns: for each, 1 if the token still holds it.
-- include: lease
-- flags: allow-oom

local held = {}
for at = 1, #ARGV, 4 do
  held[#held + 1] = renew_lease(ARGV[at], ARGV[at + 1], ARGV[at + 2], tonumber(ARGV[at + 3])) and 1 or 0
end
return held
