-- Adds records. If a record's id or alias is known, its other names are added to the known record.
-- ARGV: the write header; { run, lease }; an array of { record, names }. The record is
--   JSON in a string, and each name is { name, hash }, with its hash as an address.
-- Returns: how many were new.
-- include: runs

local function add(run, record, names)
  local number
  for _, alias in ipairs(names) do
    number = number or get_item(run.key .. 'a' .. name_key(alias.name))
  end
  local is_new = not number
  if is_new then
    run.records = run.records + 1
    number = padded(run.records)
    put_item(run.key .. 'r' .. number, record)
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
  return is_new
end

return write_once(function(header)
  local run, added = require_held_run(header, cjson.decode(ARGV[2])), 0
  if run.sealed then return '0' end
  require_space(header, #ARGV[3])
  for _, row in ipairs(cjson.decode(ARGV[3])) do
    if add(run, row.record, row.names) then added = added + 1 end
  end
  save_run(run)
  return int(added)
end)
