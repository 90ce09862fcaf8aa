-- Reading a run's records.
-- include: run_items

local function stage_field(key, number, stage)
  return key .. 'e' .. number .. name_key(stage)
end

local function is_erased_record(text)
  return string.sub(text, -15) == ',"erased":true}'
end

-- A record as JSON: [record, aliases, each stage's result, each stage's content].
local function encode_record(key, number)
  local results, parts = get_item(key .. 'o' .. number) or '{}', {}
  for stage in pairs(cjson.decode(results)) do
    parts[#parts + 1] = cjson.encode(stage) .. ':' .. get_item(stage_field(key, number, stage))
  end
  return '[' .. get_item(key .. 'r' .. number) .. ',' .. (get_item(key .. 'A' .. number) or '{}')
    .. ',' .. results .. ',{' .. table.concat(parts, ',') .. '}]'
end
