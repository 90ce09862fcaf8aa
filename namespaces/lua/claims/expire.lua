-- Announces the claims whose lease has run out.
-- ARGV: their keys.
-- include: claim_changes
-- flags: allow-oom

for _, key in ipairs(ARGV) do expire_claim(key) end
