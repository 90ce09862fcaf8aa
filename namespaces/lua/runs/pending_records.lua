-- Declares a stage, and gives the next records that are due for it.
-- ARGV: the stamp; { run, lease, stage, where, failed, after, bytes, most_stages }.
-- Returns: { records, after? } with the records as a JSON array in a string, { delay } or { full }.
-- include: run_waits run_records

local MOST_RECORDS, MOST_SCANNED = 200, 2000

local function declare(job, ask)
  local stages, names, known = load_item(job.key .. 'S') or {}, {}, {}
  for at, stage in ipairs(stages) do names[at], known[stage.name] = stage.name, stage end
  for name in pairs(ask.where) do
    if not known[name] or name == ask.stage then
      refuse('invalid_input', 'where names "' .. name .. '", which is no earlier stage of run "'
        .. job.id .. '". Its stages are: ' .. (#names > 0 and table.concat(names, ', ') or 'none')
        .. '.', { field = 'where' })
    end
  end
  if job.sealed then return true end
  if known[ask.stage] then
    known[ask.stage].where = ask.where
  elseif #stages < ask.most_stages then
    table.insert(stages, { name = ask.stage, where = ask.where })
  else
    return false
  end
  save_item(job.key .. 'S', stages)
  return true
end

local function is_among(outcomes, outcome)
  for _, wanted in ipairs(outcomes) do
    if wanted == outcome then return true end
  end
  return false
end

local function is_due(course, ask)
  local own = course[ask.stage]
  if own and (own.outcome or not (ask.failed or (own.retry_at and tonumber(own.retry_at) <= now()))) then
    return false
  end
  for stage, outcomes in pairs(ask.where) do
    if not (course[stage] and is_among(outcomes, course[stage].outcome)) then return false end
  end
  return true
end

return as_holder(function(job, stamp, ask)
  if ask.after == 0 and not declare(job, ask) then return { full = true } end
  if job.sealed then return { records = '[]' } end
  if job.paused then return delay(job, stamp) end
  local found, budget, number = {}, ask.bytes, ask.after
  local last = math.min(job.records, ask.after + MOST_SCANNED)
  while number < last and #found < MOST_RECORDS and budget > 0 do
    number = number + 1
    if is_due(load_item(job.key .. 'o' .. padded(number)) or {}, ask) then
      found[#found + 1] = whole_record(job.key, padded(number))
      budget = budget - #found[#found]
    end
  end
  -- Working on these may add records, so the end is told only with an empty page.
  return { records = '[' .. table.concat(found, ',') .. ']',
    after = (#found > 0 or number < job.records) and number or nil }
end)
