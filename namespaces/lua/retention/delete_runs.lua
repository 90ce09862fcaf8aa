-- Deletes ended runs, and keeps of each what stops a resend: a header that is not listed, and that
-- keeps the id from being entered again. A run that never acted and was not cancelled leaves none.
-- ARGV: the time before which they ended, '1' to only count them, and their keys.
-- Returns: how many keys it has finished with, and how many runs it has deleted.
-- include: run_lifecycle rewrite
-- flags: allow-oom

local MAX_ITEMS = 2000

local function may_delete(run)
  if run.erased or run.unready or run.held or tonumber(run.updated) > tonumber(ARGV[1])
    or (run.state ~= 'finished' and run.state ~= 'cancelled') then
    return false
  end
  -- Later events open such a run again, and could not once only its header is left.
  local is_reopened = run.state == 'finished' and not run.sealed
    and not string.find(run.id, '^task%-%d+$')
  if is_reopened and run.actions > 0 then return false end
  -- Somebody has yet to find out whether an action of it took effect.
  return not with_prefix(K.run_states, 'xunknown ' .. run.key, 1)[1]
end

local deleted, items = 0, 0
for index = 3, #ARGV do
  if items >= MAX_ITEMS then return { index - 3, deleted } end
  local run = find_run(ARGV[index])
  if run and may_delete(run) then
    deleted = deleted + 1
    if ARGV[2] ~= '1' then
      items = items + math.min(ERASE_BATCH_SIZE,
        redis.call('ZLEXCOUNT', K.run_index, '[' .. run.key, '(' .. run.key .. '\255'))
      if run.actions > 0 or run.state == 'cancelled' then retire_run(run) else erase_run(run) end
      request_rewrite()
    end
  end
end
return { #ARGV - 2, deleted }
