-- Stores a record's result in a stage.
-- ARGV: the write header; { run, lease, id, stage, attempt, outcome?, retry_micros? }; content, as
--   JSON.
-- Returns: { result, paused }.
-- include: runs run_records

local function is_declared(run, name)
  for _, stage in ipairs(load_item(run.key .. 'S') or {}) do
    if stage.name == name then return true end
  end
end

return as_holder(function(run, header, request)
  require_not_finished(run)
  local number = get_item(run.key .. 'a' .. name_key(request.id))
  if not number or not is_declared(run, request.stage) then
    raise('not_found', 'Run "' .. run.id .. '" has no such record or stage. Use those that '
      .. 'records.pending gives.')
  end
  local results = load_item(run.key .. 'o' .. number) or {}
  local result, field = results[request.stage], stage_field(run.key, number, request.stage)
  local is_resent = result and result.attempts == request.attempt
    and result.outcome == request.outcome and get_item(field) == ARGV[3]
  if not is_resent then
    if result and result.outcome then
      raise('wrong_state', 'Record "' .. request.id .. '" has left stage "' .. request.stage
        .. '" as "' .. result.outcome .. '". A record passes a stage once: use another stage.')
    end
    require_space(header, #ARGV[3])
    result = { outcome = request.outcome, attempts = request.attempt, time = int(now()),
      version = run.version, retry_at = request.retry_micros and int(now() + request.retry_micros) }
    results[request.stage] = result
    put_item(field, ARGV[3])
    save_item(run.key .. 'o' .. number, results)
    save_run(run)
  end
  return { result = result, paused = run.paused or false }
end)
