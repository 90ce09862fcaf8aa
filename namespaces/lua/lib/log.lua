-- Appending to the board's log. An entry holds ids and numbers, never content.
-- keys: log

-- The chain and task that entries are stamped with. `write.lua` sets it for a write in a task.
local cause = { chain = 0, task = 0 }
local appended = false

-- Appends an entry and returns its seq. `about` may hold `observation` (a seq), `source`, `ref`
-- (a record's id), `namespace`, `data` (a JSON object, as text), `chain` and `task`.
local function append(kind, about)
  local header = board()
  if not appended then
    appended = true
    notify('log')
    at_end(function() redis.call('HSET', K.meta, 'seq', int(header.seq), 'time', int(now())) end)
  end
  local rest = ''
  if about.source or about.ref or about.namespace or about.data then
    rest = ',' .. cjson.encode(about.source or cjson.null)
      .. ',' .. cjson.encode(about.ref or cjson.null)
      .. ',' .. cjson.encode(about.namespace or cjson.null)
      .. ',' .. (about.data or 'null')
  end
  local seq = header.seq + 1
  local entry = string.format('["%s",%d,%d,%d', kind, now(), about.chain or cause.chain,
    about.task or cause.task)
  redis.call('XADD', K.log, int(seq) .. '-0', 'e', entry .. rest .. ']',
    'o', int(about.observation or 0))
  header.seq = seq
  -- The last change to what the board knows. Checkpoints take their memory version from it.
  if string.find(kind, '^memory%.') or string.find(kind, '^finding%.') then
    redis.call('HSET', K.meta, 'known', int(seq))
  end
  return seq
end
