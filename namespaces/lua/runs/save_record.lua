-- Stores how a record came out of a stage.
-- ARGV: the stamp; { run, lease, id, stage, attempt, outcome?, retry_micros? }; content, as JSON.
-- Returns: { passed, paused }.
-- include: runs run_records

local function is_declared(job, name)
  for _, stage in ipairs(load_item(job.key .. 'S') or {}) do
    if stage.name == name then return true end
  end
end

return as_holder(function(job, stamp, ask)
  need_unsealed(job)
  local number = get_item(job.key .. 'a' .. name_key(ask.id))
  if not number or not is_declared(job, ask.stage) then
    refuse('not_found', 'Run "' .. job.id .. '" has no such record or stage. Use those that '
      .. 'records.pending gives.')
  end
  local course = load_item(job.key .. 'o' .. number) or {}
  local passed, field = course[ask.stage], stage_field(job.key, number, ask.stage)
  local is_resent = passed and passed.attempts == ask.attempt and passed.outcome == ask.outcome
    and get_item(field) == ARGV[3]
  if not is_resent then
    if passed and passed.outcome then
      refuse('wrong_state', 'Record "' .. ask.id .. '" has left stage "' .. ask.stage .. '" as "'
        .. passed.outcome .. '". A record passes a stage once: use another stage.')
    end
    need_room(stamp, #ARGV[3])
    passed = { outcome = ask.outcome, attempts = ask.attempt, time = int(now()),
      version = job.version, retry_at = ask.retry_micros and int(now() + ask.retry_micros) }
    course[ask.stage] = passed
    put_item(field, ARGV[3])
    save_item(job.key .. 'o' .. number, course)
    save_run(job)
  end
  return { passed = passed, paused = job.paused or false }
end)
