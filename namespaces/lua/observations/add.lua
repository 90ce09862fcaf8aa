-- Adds the observations of many requests. An error in one request does not affect the others.
-- ARGV: a JSON array of [write header, rows], the limit on a topic's findings, the assumed names
--   for `check_names`, and optionally the revision of the policies that the rows were checked
--   against.
--   A row is [record, subject id, attribute id, value key or '' if private, options?].
--   Its options are { ttl?, mark?, file?, renewable?, key?, body?, has_origin?, refutes?, given?,
--   newest_cited? }; `mark` is the dedup key.
-- Returns: JSON of the time, then for each request [its seqs, how many of them an earlier try
--   wrote, its error or null]. A negative seq is an observation that the board already had.
--   If the policies have another revision, { that }, and nothing is written. Likewise nil, if
--   the board has other names.
-- keys: observations observation_ends observation_blocks observations_by_subject standing marks
-- keys: policies
-- include: write task_writes revisions shown premise_checks names

local MAX_FINDINGS = tonumber(ARGV[2])
local MAX_WOKEN_BY = 64
local ITEMS_PER_FINDING = 10
local MAX_CHECKED_BYTES = 16384
local NO_OPTIONS = {}
local RECORD_START = '[' .. int(now()) .. ','
local SET_PREFIX = string.byte('*')
local last_block, new_names
local has_readers = redis.call('EXISTS', K.shown) == 1
local put_record, flush_records = batched('HSET', K.observations)
local put_standing, flush_standing = batched('ZADD', K.standing)
local put_by_subject = batched('ZADD', K.observations_by_subject)

-- Call it before reading what this script may have added.
local function flush()
  flush_records()
  flush_standing()
end

-- A set's key is "*", the number of its items in three hex digits, and a hash.
local function items_in(value)
  return tonumber(string.match(value, '^%*(%x%x%x)') or '0', 16)
end

local function has_too_many_items(topic, value)
  local room = ITEMS_PER_FINDING * MAX_FINDINGS - items_in(value)
  -- Past that many lists that are not empty, there is no room in any case.
  local lists = redis.call('ZRANGEBYLEX', K.standing, '[' .. topic .. '*001',
    '(' .. topic .. '*\255', 'LIMIT', 0, math.max(room + 1, 0))
  for _, member in ipairs(lists) do room = room - items_in(string.sub(member, #topic + 1)) end
  return room < 0
end

-- For each topic that this script has counted: its distinct values, and the first seq of each.
local counted = {}

local function values_of(topic, key_chars)
  if not counted[topic] then
    local seqs, from = {}, '[' .. topic
    while #seqs < 2 * MAX_FINDINGS do
      local member =
        redis.call('ZRANGEBYLEX', K.standing, from, '(' .. topic .. '\255', 'LIMIT', 0, 1)[1]
      if not member then break end
      seqs[#seqs + 1] = number_at_end(member)
      from = '(' .. string.sub(member, 1, #topic + key_chars) .. '\255'
    end
    counted[topic] = { total = #seqs, seqs = seqs, added_ruled_out = 0 }
  end
  return counted[topic]
end

-- How many of the values came to the topic by being ruled out.
local function count_ruled_out(values)
  if not values.ruled_out then
    values.ruled_out = 0
    for _, seq in ipairs(values.seqs) do
      local record = redis.call('HSTRLEN', K.observations, int(seq)) <= MAX_CHECKED_BYTES
        and redis.call('HGET', K.observations, int(seq)) or ''
      if string.find(record, '"refutes":true', 1, true) then
        values.ruled_out = values.ruled_out + 1
      end
    end
  end
  return values.ruled_out + values.added_ruled_out
end

local function is_new_value(topic, value)
  return not with_prefix(K.standing, topic .. value, 1)[1]
end

-- For each topic that this script has met: how many more observations cannot fill it.
local room = {}

local function takes_room(topic)
  local left = room[topic]
    or MAX_FINDINGS - redis.call('ZLEXCOUNT', K.standing, '[' .. topic, '(' .. topic .. '\255')
  room[topic] = left - 1
  return left > 0
end

-- Whether a new value would pass the limit. What is ruled out takes no room from what is supported.
-- Values are counted only on a topic with that many observations.
local function is_topic_full(topic, value, refutes)
  local has_room = takes_room(topic)
  if has_room and string.byte(value) ~= SET_PREFIX then return false end
  flush()
  if items_in(value) > 0 and has_too_many_items(topic, value) then return true end
  if has_room or not is_new_value(topic, value) then return false end
  local values = values_of(topic, #value)
  if values.total < MAX_FINDINGS then return false end
  return refutes or values.total >= MAX_FINDINGS + math.min(count_ruled_out(values), MAX_FINDINGS)
end

-- Call it before the observation joins `standing`.
local function count_value(topic, value, refutes)
  local values = counted[topic]
  if is_new_value(topic, value) then
    values.total = values.total + 1
    if refutes then values.added_ruled_out = values.added_ruled_out + 1 end
  end
end

-- The log's seq when the observation `seq` of this dedup key was retracted or forgotten, or nil.
local function withdrawn_at(dedup_key, seq)
  local ended = redis.call('HGET', K.observation_ends, seq) or ''
  local at = tonumber(string.match(ended, '^retracted (%d+)')
    or redis.call('HGET', K.marks, dedup_key .. ' withdrawn') or '')
  return at and at >= tonumber(seq) and at or nil
end

local function source_of(record)
  return string.match(record, '^%[(".-"),"')
end

-- Whether the row's source has a current observation on the topic that was made after `seq`, and
-- not by this file.
local function has_reported_since(seq, record, topic, file)
  for _, member in ipairs(with_prefix(K.standing, topic, -1)) do
    local later = number_at_end(member)
    local stored = later > seq and redis.call('HGET', K.observations, int(later))
    local content = stored and string.match(stored, '^%[%d+,[^,]+,(.*)%]$')
    if content and source_of(content) == source_of(record) then
      local dedup_key = string.match(content, '"mark":"([^"]+)"}%]$') or ''
      if redis.call('HGET', K.marks, dedup_key) ~= int(later) .. ' ' .. file then return true end
    end
  end
  return false
end

-- The seq of the observation that this row repeats, or nil.
local function find_duplicate(options, record, topic, value)
  local replied = stored_reply(options.key, options.body)
  if replied then return math.abs(tonumber(replied)) end
  local stored = options.mark and redis.call('HGET', K.marks, options.mark)
  if not stored then return nil end
  local seq, file = string.match(stored, '^(%d+) (.*)$')
  local is_new_file = options.renewable and file ~= options.file
    and redis.call('HEXISTS', K.marks, options.mark .. ' ' .. options.file) == 0
  if is_new_file then flush() end
  if is_new_file and not redis.call('ZSCORE', K.standing, topic .. value .. padded(seq)) then
    -- A withdrawn row is news only if its source has reported something else in between.
    local withdrawn = withdrawn_at(options.mark, seq)
    if not withdrawn or has_reported_since(withdrawn, record, topic, options.file) then return end
  end
  return tonumber(seq)
end

-- A dedup key stores the first file that had its row. Later files get entries beside it, so that
-- importing any of them again adds nothing. Returns the first file.
local function record_file(options)
  local stored = options.renewable and redis.call('HGET', K.marks, options.mark)
  local first = stored and string.match(stored, ' (.*)$')
  if first and first ~= options.file then
    redis.call('HSET', K.marks, options.mark .. ' ' .. options.file, '')
  end
  return first or options.file or ''
end

-- The keys that the writer was shown on the topic. What a token has read, its parts may have too.
local function keys_read(header, topic, options)
  if not has_readers or header.imported or options.has_origin then return '' end
  header.reader = header.reader or reader_id(header.source)
  return shown_keys(header.reader, topic, options.refutes)
    .. (header.part and shown_keys(reader_id(header.part), topic, options.refutes) or '')
end

-- 1 if a promotion of this value woke the task, or it is among the keys `read`. If other wordings
-- on the topic are, their keys as a JSON string: the controller decides whether the value is one of
-- them reworded.
local function restates_field(promotions, read, topic, value)
  if promotions == '' and read == '' then return '0' end
  if string.find(promotions, topic .. value, 1, true) or string.find(read, value, 1, true) then
    return '1'
  end
  local keys, _, last = { read }, string.find(promotions, topic, 1, true)
  while last and #keys <= MAX_WOKEN_BY do
    keys[#keys + 1] = string.sub(promotions, last + 1, last + #value)
    _, last = string.find(promotions, topic, last + 1, true)
  end
  return (read ~= '' or keys[2]) and '"' .. table.concat(keys, ' ') .. '"' or '0'
end

local function add_new_name(id)
  if new_names[id] then add_name(new_names[id]) end
  new_names[id] = nil
end

-- Returns the row's seq, as text. `entry` is the text of its log entry.
local function add(header, row, promotions, entry)
  local record, subject, attribute, value = row[1], row[2], row[3], row[4]
  local options, topic, is_shared = row[5] or NO_OPTIONS, subject .. attribute, value ~= ''
  if header.task and options.mark and not options.renewable then
    local switches = count_switches(header, topic, options.mark)
    if switches > 1 then options.mark = options.mark .. ' ' .. switches end
  end
  local earlier = options ~= NO_OPTIONS and find_duplicate(options, record, topic, value)
  if earlier then
    record_file(options)
    return int(-earlier)
  end
  require_space(header, #record + OBSERVATION_BYTES)
  if is_shared and is_topic_full(topic, value, options.refutes) then raise('topic_full', '') end
  if counted[topic] and is_shared then count_value(topic, value, options.refutes) end

  local seq, id = append_entry(entry)
  local suffix = padded(seq)
  local restates = is_shared
    and restates_field(promotions, keys_read(header, topic, options), topic, value) or '0'
  local stored = RECORD_START .. restates .. ',' .. record .. ']'
  put_record(id, stored)
  put_by_subject('0', subject .. suffix .. attribute)
  if is_shared then put_standing('0', topic .. value .. suffix) end
  if is_shared and options.given then index_premises(seq, topic, options.given) end
  if is_shared and (new_names[subject] or new_names[attribute]) then
    add_new_name(subject)
    add_new_name(attribute)
  end
  if last_block ~= math.floor(seq / 256) then
    last_block = math.floor(seq / 256)
    redis.call('ZADD', K.observation_blocks, last_block, last_block)
  end
  if options.ttl then set_timer('observation', id, now() + options.ttl) end
  if options.mark then
    redis.call('HSET', K.marks, options.mark, id .. ' ' .. record_file(options))
  end
  store_reply(options.key, options.body, id)
  add_bytes(#stored + OBSERVATION_BYTES)
  return id
end

-- Raises unless every row can be added. The rows are on separate topics.
local function require_room_for_all(header, rows)
  local bytes = 0
  for _, row in ipairs(rows) do
    bytes = bytes + #row[1] + OBSERVATION_BYTES
    if row[4] ~= '' and is_topic_full(row[2] .. row[3], row[4], (row[5] or NO_OPTIONS).refutes) then
      raise('topic_full', '')
    end
  end
  require_space(header, bytes)
  header.max_bytes = math.huge -- What `add` stores around the records must not stop it halfway.
end

if ARGV[4] then
  local current = redis.call('EXISTS', K.policies, K.aliases) == 0 and ''
    or int(board().created) .. ' ' .. int(revision('policies'))
  if current ~= ARGV[4] then return { current } end
end
new_names = check_names(ARGV[3])
if not new_names then return nil end

-- The text of a log entry, by the task that writes it.
local entries = {}

-- Adds to `seqs` those of the rows that it writes.
local function add_request(header, rows, seqs)
  local earlier = stored_reply(header.key, header.body)
  if earlier then
    for seq in string.gmatch(earlier, '%S+') do seqs[#seqs + 1] = seq end
    seqs.resent = #seqs
  end
  local first = #seqs + 1
  if first > #rows then return end
  local promotions = begin_write(header)
  if header.refused then raise('refused', '') end
  check_references(header, rows, first, flush)
  if header.atomic then require_room_for_all(header, rows) end
  local entry = entries[cause.task] or entry_text('observation.added', NO_OPTIONS)
  entries[cause.task] = entry
  for index = first, #rows do seqs[index] = add(header, rows[index], promotions, entry) end
end

local requests, keys = cjson.decode(ARGV[1]), {}
for _, request in ipairs(requests) do keys[#keys + 1] = request[1].key end
load_replies(keys)

local results, writers = { int(now()) }, {}
for at, request in ipairs(requests) do
  local header, seqs = request[1], {}
  local refusal = refusal_of(add_request, header, request[2], seqs)
  if #seqs > (seqs.resent or 0) then
    store_reply(header.key, header.body, table.concat(seqs, ' '))
    writers[header.source] = board().seq
  end
  results[at + 1] = '[[' .. table.concat(seqs, ',') .. '],' .. (seqs.resent or '0') .. ','
    .. (refusal == '' and 'null' or refusal) .. ']'
end
for source, seq in pairs(writers) do redis.call('HSET', K.writers, source, int(seq)) end
return '[' .. table.concat(results, ',') .. ']'
