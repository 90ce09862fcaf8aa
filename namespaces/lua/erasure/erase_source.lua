-- Tells the controller to drop a source's learned reliability.
-- ARGV: the write header, the source.
-- include: write
-- flags: allow-oom

return write_once(function()
  append_event('observation.forgotten', { source = ARGV[2], data = '{"source_forgotten":true}' })
end)
