-- Appending to the board's log. An entry holds ids and numbers, never content.
-- keys: log

-- The default chain and task of new entries. `begin_write` sets them for a write made in a task.
local cause = { chain = 0, task = 0 }
local appended, last_known = false, nil

-- Appends an entry, given as text. Without `observation`, it is about the record of its own seq.
-- Returns the seq, as a number and as text.
local function append_entry(entry, observation)
  local meta = board()
  if not appended then
    appended = true
    notify('log')
    on_exit(function()
      redis.call('HSET', K.meta, 'seq', int(meta.seq), 'time', int(now()))
      -- The last change to a memory or finding. Checkpoints derive their memory version from it.
      if last_known then redis.call('HSET', K.meta, 'known', last_known) end
    end)
  end
  local id = int(meta.seq + 1)
  redis.call('XADD', K.log, id .. '-0', 'e', entry, 'o', observation or id)
  meta.seq = meta.seq + 1
  return meta.seq, id
end

local function json_or_null(text)
  return text and cjson.encode(text) or 'null'
end

-- The text of an entry. `fields` are those of `append_event`.
local function entry_text(kind, fields)
  local start = string.format('["%s",%d,%d,%d', kind, now(), fields.chain or cause.chain,
    fields.task or cause.task)
  if not (fields.source or fields.ref or fields.namespace or fields.data) then return start .. ']' end
  return start .. ',' .. json_or_null(fields.source) .. ',' .. json_or_null(fields.ref) .. ','
    .. json_or_null(fields.namespace) .. ',' .. (fields.data or 'null') .. ']'
end

-- Appends an entry and returns its seq. `fields` may hold `observation` (a seq), `source`, `ref` (a
-- record's id), `namespace`, `data` (a JSON object, as text), `chain` and `task`.
local function append_event(kind, fields)
  local seq, id = append_entry(entry_text(kind, fields), int(fields.observation or 0))
  if string.find(kind, '^finding%.') or string.find(kind, '^memory%.') then last_known = id end
  return seq
end
