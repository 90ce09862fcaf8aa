-- Adds the observations of many requests. One request's refusal does not touch the others.
-- ARGV: a JSON array of [stamp, rows], and the limit on a topic's findings.
--   A row is [record, subject id, attribute id, value key or '' if private, options?];
--   its options are { ttl?, mark?, file?, renewable?, key?, body? }.
-- Returns: the time, then for each request a string of seqs, how many of them an earlier try
--   wrote, and its refusal or ''. A negative seq is an observation that the board already had.
-- keys: observations observation_blocks observations_by_subject standing marks
-- include: write task_writes

local MOST_FINDINGS = tonumber(ARGV[2])
local NO_OPTIONS = {}
local block

-- Whether a new value would pass the limit. Values are counted only on a crowded topic.
local function is_crowded(topic, value)
  local last = '(' .. topic .. '\255'
  if redis.call('ZLEXCOUNT', K.standing, '[' .. topic, last) < MOST_FINDINGS
    or with_prefix(K.standing, topic .. value, 1)[1] then
    return false
  end
  local from = '[' .. topic
  for _ = 1, MOST_FINDINGS do
    local member = redis.call('ZRANGEBYLEX', K.standing, from, last, 'LIMIT', 0, 1)[1]
    if not member then return false end
    from = '(' .. string.sub(member, 1, #topic + #value) .. '\255'
  end
  return true
end

-- The seq of the observation that this row repeats, or nil.
local function already_there(options, say)
  local replied = earlier_reply(options.key, options.body)
  if replied then return math.abs(tonumber(replied)) end
  local marked = options.mark and redis.call('HGET', K.marks, options.mark)
  if not marked then return nil end
  local seq, file = string.match(marked, '^(%d+) (.*)$')
  if options.renewable and file ~= options.file then
    local is_new_file = redis.call('HEXISTS', K.marks, options.mark .. ' ' .. options.file) == 0
    if is_new_file and not redis.call('ZSCORE', K.standing, say .. padded(seq)) then return nil end
  end
  return tonumber(seq)
end

-- A mark names the first file that had its row. Later ones are noted beside it, so that
-- importing any of them again adds nothing. Returns the first.
local function note_file(options)
  local marked = options.renewable and redis.call('HGET', K.marks, options.mark)
  local first = marked and string.match(marked, ' (.*)$')
  if first and first ~= options.file then
    redis.call('HSET', K.marks, options.mark .. ' ' .. options.file, '')
  end
  return first or options.file or ''
end

local function add(stamp, row, promotions)
  local record, subject, attribute, value = row[1], row[2], row[3], row[4]
  local options, topic, open = row[5] or NO_OPTIONS, subject .. attribute, value ~= ''
  if stamp.task and options.mark and not options.renewable then
    local turns = turns_to(stamp, topic, options.mark)
    if turns > 1 then options.mark = options.mark .. ' ' .. turns end
  end
  local earlier = already_there(options, topic .. value)
  if earlier then
    note_file(options)
    return -earlier
  end
  need_room(stamp, #record + OBSERVATION_BYTES)
  if open and is_crowded(topic, value) then refuse('crowded', '') end

  local seq = append('observation.added', { observation = board().seq + 1 })
  local id, place = int(seq), padded(seq)
  local restates = open and string.find(promotions, topic .. value, 1, true) and 1 or 0
  local stored = '[' .. int(now()) .. ',' .. restates .. ',' .. record .. ']'
  redis.call('HSET', K.observations, id, stored)
  redis.call('ZADD', K.observations_by_subject, 0, subject .. place .. attribute)
  if open then redis.call('ZADD', K.standing, 0, topic .. value .. place) end
  if block ~= math.floor(seq / 256) then
    block = math.floor(seq / 256)
    redis.call('ZADD', K.observation_blocks, block, block)
  end
  if options.ttl then set_timer('observation', id, now() + options.ttl) end
  if options.mark then redis.call('HSET', K.marks, options.mark, id .. ' ' .. note_file(options)) end
  store_reply(options.key, options.body, id)
  charge(#stored + OBSERVATION_BYTES)
  return seq
end

local results, writers = { now() }, {}
for _, request in ipairs(cjson.decode(ARGV[1])) do
  local stamp, rows, seqs, resent = request[1], request[2], {}, 0
  local ok, fault = pcall(function()
    for seq in string.gmatch(earlier_reply(stamp.key, stamp.body) or '', '%S+') do
      seqs[#seqs + 1] = seq
    end
    resent = #seqs
    if resent == #rows then return end
    local promotions = admit(stamp)
    for index = resent + 1, #rows do seqs[index] = int(add(stamp, rows[index], promotions)) end
  end)
  if not ok and not (type(fault) == 'table' and fault.refusal) then error(fault, 0) end
  local reply = table.concat(seqs, ' ')
  if #seqs > resent then
    store_reply(stamp.key, stamp.body, reply)
    writers[stamp.source] = board().seq
  end
  results[#results + 1] = reply
  results[#results + 1] = resent
  results[#results + 1] = ok and '' or cjson.encode(fault.refusal)
end
for source, seq in pairs(writers) do redis.call('HSET', K.writers, source, int(seq)) end
return results
