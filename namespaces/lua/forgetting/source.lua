-- Tells the controller to drop what it has learned about a source.
-- ARGV: the stamp, the source.
-- include: write
-- flags: allow-oom

return once(function()
  append('observation.forgotten', { source = ARGV[2], data = '{"source_forgotten":true}' })
end)
