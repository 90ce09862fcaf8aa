-- Renews the snapshot's lease. Raises if the token no longer holds it.
-- ARGV: the token.
-- include: snapshot
-- flags: allow-oom

require_snapshot(ARGV[1])
