-- Deletes judges' verdicts.
-- ARGV: their fields.
-- keys: verdicts
-- include: size
-- flags: allow-oom

for _, field in ipairs(ARGV) do
  add_bytes(-VERDICT_BYTES * redis.call('HDEL', K.verdicts, field))
end
