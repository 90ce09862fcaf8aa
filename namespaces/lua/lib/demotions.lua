-- Lets a task that is only wanted while its findings are promoted see that one was demoted.
-- `demotions` scores a finding's id with the seq of its last demotion, while the log has that.
-- A task's `while_promoted` has "<seq>:<finding's id>" for each such event, separated by spaces.
-- keys: demotions

local function record_demotion(finding, seq)
  redis.call('ZADD', K.demotions, int(seq), finding)
end

-- Whether a task that has not started is no longer wanted. A batch only loses the events of the
-- demoted findings, while it has others.
local function drop_demoted(task)
  if not task.while_promoted or task.attempt > 0 then return false end
  local demoted, kept = {}, {}
  for seq, finding in string.gmatch(task.while_promoted, '(%d+):(%S+)') do
    local last = tonumber(redis.call('ZSCORE', K.demotions, finding)) or 0
    if last > tonumber(seq) then demoted[seq] = true end
  end
  if not next(demoted) then return false end
  for seq in string.gmatch(task.is_batch and task.seqs or '', '%d+') do
    if not demoted[seq] then kept[#kept + 1] = seq end
  end
  if #kept > 0 then task.seqs = table.concat(kept, ' ') end
  return #kept == 0
end
