-- Adds records. If a record's id or alias is known, its other names are added to the known record.
-- ARGV: the write header; { run, lease }; an array of { record, id_bytes, names, may_correct }.
--   The record is JSON in a string, whose first `id_bytes` hold its id. Each name is
--   { name, hash }, with its hash as an address.
-- Returns: a letter for each: 'a' added, 's' the same, 'u' updated, or 'n' not applied.
-- include: runs run_records

-- New data replaces that of a record with the same id which has passed no stage.
local function correct(run, number, row)
  local field = run.key .. 'r' .. number
  local stored = get_item(field)
  if stored == row.record or is_erased_record(stored) then return 's' end
  local has_same_id = string.sub(stored, 1, row.id_bytes) == string.sub(row.record, 1, row.id_bytes)
  if run.sealed or not (row.may_correct and has_same_id) then return 'n' end
  for _, result in pairs(load_item(run.key .. 'o' .. number) or {}) do
    if result.outcome then return 'n' end
  end
  put_item(field, row.record)
  return 'u'
end

local function add(run, row)
  local names, number = row.names, nil
  for _, alias in ipairs(names) do
    number = number or get_item(run.key .. 'a' .. name_key(alias.name))
  end
  local outcome = number and correct(run, number, row)
  if run.sealed then return outcome or 'n' end
  if not number then
    run.records = run.records + 1
    number = padded(run.records)
    put_item(run.key .. 'r' .. number, row.record)
  end
  local aliases = #names > 1 and (load_item(run.key .. 'A' .. number) or {})
  for _, alias in ipairs(names) do
    local field = run.key .. 'a' .. name_key(alias.name)
    if not get_item(field) then put_item(field, number) end
    if aliases and get_item(field) == number then
      aliases[alias.name] = alias.hash
      put_item(run.key .. 'a@' .. alias.hash, number)
    end
  end
  if aliases then save_item(run.key .. 'A' .. number, aliases) end
  return outcome or 'a'
end

return write_once(function(header)
  local run, outcomes = require_held_run(header, cjson.decode(ARGV[2])), {}
  if not run.sealed then require_space(header, #ARGV[3]) end
  for i, row in ipairs(cjson.decode(ARGV[3])) do outcomes[i] = add(run, row) end
  if not run.sealed then save_run(run) end
  return '"' .. table.concat(outcomes) .. '"'
end)
