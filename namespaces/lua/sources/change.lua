-- Tells the controller that a source is muted, unmuted or reset, or has a new version.
-- ARGV: the write header, the event type, the source, the event's data.
-- include: write

return write_once(function(header)
  require_space(header, #ARGV[3] + #ARGV[4])
  append_event(ARGV[2], { source = ARGV[3], data = ARGV[4] })
end)
