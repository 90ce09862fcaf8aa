-- Copies a slice of a run into its fork. The fork cannot be used until all is copied, and one
-- that is abandoned halfway is erased by its timer.
-- ARGV: the stamp; { run, version, new_id, token }. The token names this request.
-- Returns: 1 once the fork is whole.
-- include: ledger

local SLICE, SLICE_BYTES, PATIENCE = 500, 4 * 1024 * 1024, 120 * 1000000
local stamp, ask = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
local fork = find_run(name_key(ask.new_id))
if fork and (fork.token ~= ask.token or fork.unready == 'deleted') then
  refuse('wrong_state', 'Run "' .. ask.new_id .. '" exists already. Give the fork a new id.')
end
if fork and not fork.unready then return 1 end
local origin = existing_run(ask.run)
need_room(stamp, 0)

if not fork then
  local saved = get_item(origin.key .. 'c' .. padded(ask.version))
  if not saved then
    refuse('not_found', 'Run "' .. origin.id .. '" has no checkpoint ' .. int(ask.version)
      .. (origin.version == 0 and '. It has saved none.'
        or '. It keeps ' .. int(origin.oldest) .. ' to ' .. int(origin.version) .. '.'))
  end
  fork = new_run(ask.new_id, stamp.source)
  fork.unready, fork.token, fork.copied = 'forked', ask.token, ''
  fork.forked_from, fork.root = origin.id, origin.root or origin.id
  fork.version, fork.oldest = ask.version, origin.oldest
  fork.records = tonumber(string.match(saved, '^%[%d+,%d+,%d+,%d+,(%d+)'))
  fork.keep_checkpoints, fork.keep_micros = origin.keep_checkpoints, origin.keep_micros
  fork.steps_expired = origin.steps_expired
end

local function if_numbered_within(most, number, text)
  return tonumber(string.sub(number, 1, 12), 16) <= most and text
end

local function if_done_before(text)
  local item = cjson.decode(text)
  return item.version and item.version < ask.version and text
end

-- What the fork stores for an item of the origin, if anything.
local function inherited(kind, rest, text)
  if kind == 'c' then return if_numbered_within(ask.version, rest, text) end
  if kind == 'a' then return if_numbered_within(fork.records, text, text) end
  if kind == 'r' or kind == 'A' or kind == 'e' then
    return if_numbered_within(fork.records, rest, text)
  end
  if kind == 'w' or kind == 'h' then return if_done_before(text) end
  if kind == 'S' or kind == 'n' then return text end
  if kind == 's' and tonumber(string.match(text, '^%[(%d+)')) < ask.version then
    fork.steps = fork.steps + 1
    return text
  end
  if kind == 'o' and if_numbered_within(fork.records, rest, text) then
    local course = cjson.decode(text)
    for stage, passed in pairs(course) do
      if passed.version >= ask.version then course[stage] = nil end
    end
    return next(course) and cjson.encode(course)
  end
  if kind == 'p' and if_done_before(text) then
    local approval = cjson.decode(text)
    approval.run = fork.id
    file_under(fork.key .. kind .. rest, nil, approval.state)
    return cjson.encode(approval)
  end
  if kind == 'x' then
    local action = cjson.decode(text)
    doubt(action, 'It was under way when the run was forked.')
    action.run, action.state = fork.id, action.amended and 'failed' or state_of(action)
    file_under(fork.key .. kind .. rest, nil, action.state)
    if action.duplicated then file_under(fork.key .. kind .. rest, nil, 'duplicated') end
    -- An action that began after the names were copied must be found by name too.
    put_item(fork.key .. 'n' .. name_key(action.name), rest)
    fork.actions = fork.actions + 1
    return cjson.encode(action)
  end
end

local fields = redis.call('ZRANGEBYLEX', K.run_index, '(' .. origin.key .. fork.copied,
  '(' .. origin.key .. '\255', 'LIMIT', 0, SLICE)
local bytes = 0
for _, field in ipairs(fields) do
  fork.copied = string.sub(field, 21)
  local text = inherited(string.sub(field, 21, 21), string.sub(field, 22), get_item(field))
  if text then
    put_item(fork.key .. fork.copied, text)
    bytes = bytes + #text
    if bytes > SLICE_BYTES then break end
  end
end
if #fields == 0 then
  fork.unready, fork.copied = nil, nil
  fork.stage = cjson.decode(get_item(fork.key .. 'c' .. padded(ask.version)))[6].stage
  clear_timer('run_expiry', fork.key)
else
  set_timer('run_expiry', fork.key, now() + PATIENCE)
end
save_run(fork)
return #fields == 0 and 1 or 0
