-- Extends leases.
-- ARGV: kind, id, token and microseconds, for each.
-- Returns: for each, 1 if the token still holds it.
-- include: lease
-- flags: allow-oom

local held = {}
for i = 1, #ARGV, 4 do
  held[#held + 1] = renew_lease(ARGV[i], ARGV[i + 1], ARGV[i + 2], tonumber(ARGV[i + 3])) and 1 or 0
end
return held
