-- Appending to the board's log. An entry holds ids and numbers, never content.
-- keys: log

-- The default chain and task of new entries. `begin_write` sets them for a write made in a task.
local cause = { chain = 0, task = 0 }
local appended = false

-- Appends an entry and returns its seq. `fields` may hold `observation` (a seq), `source`, `ref` (a
-- record's id), `namespace`, `data` (a JSON object, as text), `chain` and `task`.
local function append_event(kind, fields)
  local meta = board()
  if not appended then
    appended = true
    notify('log')
    on_exit(function() redis.call('HSET', K.meta, 'seq', int(meta.seq), 'time', int(now())) end)
  end
  local optional = ''
  if fields.source or fields.ref or fields.namespace or fields.data then
    optional = ',' .. cjson.encode(fields.source or cjson.null)
      .. ',' .. cjson.encode(fields.ref or cjson.null)
      .. ',' .. cjson.encode(fields.namespace or cjson.null)
      .. ',' .. (fields.data or 'null')
  end
  local seq = meta.seq + 1
  local entry = string.format('["%s",%d,%d,%d', kind, now(), fields.chain or cause.chain,
    fields.task or cause.task)
  redis.call('XADD', K.log, int(seq) .. '-0', 'e', entry .. optional .. ']',
    'o', int(fields.observation or 0))
  meta.seq = seq
  -- `known` is the last change to a memory or finding. Checkpoints derive their memory version from
  -- it.
  if string.find(kind, '^memory%.') or string.find(kind, '^finding%.') then
    redis.call('HSET', K.meta, 'known', int(seq))
  end
  return seq
end
