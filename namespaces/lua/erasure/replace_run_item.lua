-- Replaces an item of a run, if it still has the value that was read.
-- ARGV: the field, the SHA-1 of that value, the new value, and who erases.
-- Returns: 1 if it did.
-- include: run_lifecycle revisions
-- flags: allow-oom

local KEEP_STEPS = 7 * 86400 * 1000000
local field, new, source = ARGV[1], ARGV[3], ARGV[4]
local old, run = get_item(field), find_run(string.sub(field, 1, 20))
if not old or redis.sha1hex(old) ~= ARGV[2] then return 0 end
put_item(field, new)
count_erasure_outside_topics()

local kind, rest = string.sub(field, 21, 21), string.sub(field, 22)
local item = (kind == 'x' or kind == 'p') and cjson.decode(new)
local is_renamed = item and item.name ~= cjson.decode(old).name
if is_renamed and kind == 'x' then
  -- A person must be able to resolve it by the name that the ledger shows.
  item.name = item.name .. ' #' .. int(tonumber(rest, 16))
  save_item(field, item)
  put_item(run.key .. 'n' .. name_key(item.name), rest)
elseif is_renamed and item.state == 'pending' then
  item.by, item.reason = source, 'What it is about was erased.'
  decide_approval(run, field, item, 'denied', source)
elseif kind == 'c' and rest == padded(run.version) and not run.sealed and not run.unready then
  -- The run would resume from this checkpoint.
  if run.state == 'finished' then
    run.sealed = true
    save_run(run)
  elseif run.state ~= 'cancelled' then
    run.error = 'forget has erased a part of its last checkpoint'
    end_run(run, 'cancelled', source, KEEP_STEPS)
  end
end
return 1
