-- Stores the next checkpoint, and drops those past the run's retention.
-- ARGV: the stamp; { run, lease, version, stage?, digest, most }; its facts, as JSON.
-- Returns: { stored }.
-- include: runs

local DROPPED_AT_ONCE = 100

local function drop_old(job, most)
  for _ = 1, DROPPED_AT_ONCE do
    if job.oldest == job.version then return end
    local field = job.key .. 'c' .. padded(job.oldest)
    if job.version - job.oldest < most and not (job.keep_micros
      and string.match(get_item(field), '^%[%d+,(%d+)') + job.keep_micros < now()) then
      return
    end
    drop_item(field)
    job.oldest = job.oldest + 1
  end
end

return as_holder(function(job, stamp, ask)
  local field = job.key .. 'c' .. padded(ask.version)
  if ask.version == job.version and ask.digest == job.digest then
    return { stored = get_item(field) }
  end
  need_unsealed(job)
  if ask.version ~= job.version + 1 then
    refuse('version_mismatch', 'The last checkpoint of run "' .. job.id .. '" is '
      .. int(job.version) .. ', so the next cannot be ' .. int(ask.version)
      .. '. Enter the run again.')
  end
  need_room(stamp, #ARGV[3])
  local stored = string.format('[%d,%d,%d,%s,%d,', ask.version, now(), board().seq,
    redis.call('HGET', K.meta, 'known') or '0', job.records) .. ARGV[3] .. ']'
  put_item(field, stored)
  job.version, job.digest, job.stage = ask.version, ask.digest, ask.stage
  drop_old(job, job.keep_checkpoints or ask.most)
  save_run(job)
  return { stored = stored }
end)
