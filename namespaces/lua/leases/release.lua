-- Releases a lease, if the token still holds it.
-- ARGV: kind, id, token.
-- include: lease
-- flags: allow-oom

if held_lease(ARGV[1], ARGV[2], ARGV[3]) then drop_lease(ARGV[1], ARGV[2]) end
