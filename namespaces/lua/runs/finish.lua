-- Finishes a run. From then on it only replays.
-- ARGV: the write header; { run, lease, keep }; its outcome and lessons, as JSON.
-- include: run_lifecycle

return write_once(function(header)
  local request = cjson.decode(ARGV[2])
  local run = require_held_run(header, request)
  if run.sealed then return end
  require_space(header, #ARGV[3])
  put_item(run.key .. 'z', ARGV[3])
  run.sealed = true
  end_run(run, 'finished', header.source, request.keep)
end)
