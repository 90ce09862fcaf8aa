-- Refuses unless the token still holds the snapshot, and renews it.
-- ARGV: the token.
-- include: snapshot
-- flags: allow-oom

need_snapshot(ARGV[1])
