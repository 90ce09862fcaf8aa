-- Stores the next checkpoint, and drops those past the run's retention.
-- ARGV: the write header; { run, lease, version, stage?, digest, max_checkpoints }; its facts, as
--   JSON.
-- Returns: { stored }.
-- include: runs

local DROP_BATCH_SIZE = 100

local function drop_old(run, limit)
  for _ = 1, DROP_BATCH_SIZE do
    if run.oldest == run.version then return end
    local field = run.key .. 'c' .. padded(run.oldest)
    if run.version - run.oldest < limit and not (run.keep_micros
      and string.match(get_item(field), '^%[%d+,(%d+)') + run.keep_micros < now()) then
      return
    end
    drop_item(field)
    run.oldest = run.oldest + 1
  end
end

return as_holder(function(run, header, request)
  local field = run.key .. 'c' .. padded(request.version)
  if request.version == run.version and request.digest == run.digest then
    return { stored = get_item(field) }
  end
  require_not_finished(run)
  if request.version ~= run.version + 1 then
    raise('version_mismatch', 'The last checkpoint of run "' .. run.id .. '" is '
      .. int(run.version) .. ', so the next cannot be ' .. int(request.version)
      .. '. Enter the run again.')
  end
  require_space(header, #ARGV[3])
  local stored = string.format('[%d,%d,%d,%s,%d,', request.version, now(), board().seq,
    redis.call('HGET', K.meta, 'known') or '0', run.records) .. ARGV[3] .. ']'
  put_item(field, stored)
  run.version, run.digest, run.stage = request.version, request.digest, request.stage
  drop_old(run, run.keep_checkpoints or request.max_checkpoints)
  save_run(run)
  return { stored = stored }
end)
