-- Declares a stage, and returns the next records that are due for it.
-- ARGV: the write header; { run, lease, stage, where, failed, after, max_bytes, max_stages }.
-- Returns: { records, after? } with the records as a JSON array in a string, { delay } or { full }.
-- include: run_waits run_records

local MAX_RECORDS, MAX_SCANNED = 200, 2000

local function declare_stage(run, request)
  local stages, names, known = load_item(run.key .. 'S') or {}, {}, {}
  for i, stage in ipairs(stages) do names[i], known[stage.name] = stage.name, stage end
  for name in pairs(request.where) do
    if not known[name] or name == request.stage then
      raise('invalid_input', 'where names "' .. name .. '", which is no earlier stage of run "'
        .. run.id .. '". Its stages are: ' .. (#names > 0 and table.concat(names, ', ') or 'none')
        .. '.', { field = 'where' })
    end
  end
  if run.sealed then return true end
  if known[request.stage] then
    known[request.stage].where = request.where
  elseif #stages < request.max_stages then
    table.insert(stages, { name = request.stage, where = request.where })
  else
    return false
  end
  save_item(run.key .. 'S', stages)
  return true
end

local function contains(outcomes, outcome)
  for _, wanted in ipairs(outcomes) do
    if wanted == outcome then return true end
  end
  return false
end

local function is_due(results, request)
  local own = results[request.stage]
  local may_retry = request.failed or (own and own.retry_at and tonumber(own.retry_at) <= now())
  if own and (own.outcome or not may_retry) then return false end
  for stage, outcomes in pairs(request.where) do
    if not (results[stage] and contains(outcomes, results[stage].outcome)) then return false end
  end
  return true
end

return as_holder(function(run, header, request)
  if request.after == 0 and not declare_stage(run, request) then return { full = true } end
  if run.sealed then return { records = '[]' } end
  if run.paused then return start_waiting(run, header) end
  local found, bytes_left, number = {}, request.max_bytes, request.after
  local last = math.min(run.records, request.after + MAX_SCANNED)
  while number < last and #found < MAX_RECORDS and bytes_left > 0 do
    number = number + 1
    if is_due(load_item(run.key .. 'o' .. padded(number)) or {}, request)
      and not is_erased_record(get_item(run.key .. 'r' .. padded(number))) then
      found[#found + 1] = encode_record(run.key, padded(number))
      bytes_left = bytes_left - #found[#found]
    end
  end
  -- Processing these may add records, so only an empty page signals the end.
  return { records = '[' .. table.concat(found, ',') .. ']',
    after = (#found > 0 or number < run.records) and number or nil }
end)
