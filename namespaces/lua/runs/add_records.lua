-- Adds records. One whose id or alias is known only gives its other names to the known record.
-- ARGV: the stamp; { run, lease }; an array of [record as JSON, [[name, its address hash]]].
-- Returns: how many were new.
-- include: runs

local function add(job, record, names)
  local number
  for _, name in ipairs(names) do number = number or get_item(job.key .. 'a' .. name_key(name[1])) end
  local is_new = not number
  if is_new then
    job.records = job.records + 1
    number = padded(job.records)
    put_item(job.key .. 'r' .. number, record)
  end
  local aliases = #names > 1 and (load_item(job.key .. 'A' .. number) or {})
  for _, name in ipairs(names) do
    local field = job.key .. 'a' .. name_key(name[1])
    if not get_item(field) then put_item(field, number) end
    if aliases and get_item(field) == number then
      aliases[name[1]] = name[2]
      put_item(job.key .. 'a@' .. name[2], number)
    end
  end
  if aliases then save_item(job.key .. 'A' .. number, aliases) end
  return is_new
end

return once(function(stamp)
  local job, added = held_run(stamp, cjson.decode(ARGV[2])), 0
  if job.sealed then return '0' end
  need_room(stamp, #ARGV[3])
  for _, row in ipairs(cjson.decode(ARGV[3])) do
    if add(job, row[1], row[2]) then added = added + 1 end
  end
  save_run(job)
  return int(added)
end)
