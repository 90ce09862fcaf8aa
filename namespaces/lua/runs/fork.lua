-- Copies a batch of a run's items into its fork. The fork cannot be used until all are copied, and
-- its timer erases it if it is abandoned halfway.
-- ARGV: the write header; { run, version, new_id, token }. The token identifies this request.
-- Returns: 1 once the fork is complete.
-- include: run_ledger run_privacy

local BATCH_SIZE, BATCH_BYTES, ABANDON_TIMEOUT = 500, 4 * 1024 * 1024, 120 * 1000000
local header, request = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
local fork = find_run(name_key(request.new_id))
if fork and (fork.token ~= request.token or fork.unready == 'deleted') then
  raise('wrong_state', 'Run "' .. request.new_id .. '" exists already. Give the fork a new id.')
end
if fork and not fork.unready then return 1 end
local origin = with_privacy(require_run(request.run))
require_space(header, 0)

if not fork then
  local saved = get_item(origin.key .. 'c' .. padded(request.version))
  if not saved then
    raise('not_found', 'Run "' .. origin.id .. '" has no checkpoint ' .. int(request.version)
      .. (origin.version == 0 and '. It has saved none.'
        or '. It keeps ' .. int(origin.oldest) .. ' to ' .. int(origin.version) .. '.'))
  end
  fork = new_run(request.new_id, header.source)
  fork.unready, fork.token, fork.copied = 'forked', request.token, ''
  fork.forked_from, fork.root = origin.id, origin.root or origin.id
  fork.seed = origin.seed
  fork.version, fork.oldest = request.version, origin.oldest
  fork.records = tonumber(string.match(saved, '^%[%d+,%d+,%d+,%d+,(%d+)'))
  fork.keep_checkpoints, fork.keep_micros = origin.keep_checkpoints, origin.keep_micros
  fork.steps_expired = origin.steps_expired
end
-- Set for each batch, since the origin may become private while it is copied.
fork.owner, fork.members, fork.private = origin.owner, origin.members, origin.private

local function if_at_most(maximum, number, text)
  return tonumber(string.sub(number, 1, 12), 16) <= maximum and text
end

local function if_done_before(text)
  local item = cjson.decode(text)
  return item.version and item.version < request.version and text
end

-- What the fork stores for an item of the origin, if anything. stores/runs/items.py lists the
-- kinds.
local function inherited(kind, rest, text)
  if kind == 'c' then return if_at_most(request.version, rest, text) end
  if kind == 'a' then return if_at_most(fork.records, text, text) end
  if kind == 'r' or kind == 'A' or kind == 'e' then
    return if_at_most(fork.records, rest, text)
  end
  if kind == 'w' then return if_done_before(text) end
  if kind == 'h' and if_done_before(text) then
    -- Its reply goes to the origin. This matters only if the fork does not inherit the wait for it.
    local handoff = cjson.decode(text)
    handoff.state = handoff.state or 'forked'
    return cjson.encode(handoff)
  end
  if kind == 'S' or kind == 'n' then return text end
  if kind == 's' and tonumber(string.match(text, '^%[(%d+)')) < request.version then
    fork.steps = fork.steps + 1
    return text
  end
  if kind == 'o' and if_at_most(fork.records, rest, text) then
    local results = cjson.decode(text)
    for stage, result in pairs(results) do
      if result.version >= request.version then results[stage] = nil end
    end
    return next(results) and cjson.encode(results)
  end
  if kind == 'p' and if_done_before(text) then
    local approval = cjson.decode(text)
    approval.run = fork.id
    move_in_index(fork.key .. kind .. rest, nil, approval.state)
    return cjson.encode(approval)
  end
  if kind == 'x' then
    local action = cjson.decode(text)
    mark_unknown(action, 'It was under way when the run was forked.')
    action.run, action.state = fork.id, action.amended and 'failed' or derive_state(action)
    move_in_index(fork.key .. kind .. rest, nil, action.state)
    if action.duplicated then move_in_index(fork.key .. kind .. rest, nil, 'duplicated') end
    -- An action that began after the names were copied must be found by name too.
    put_item(fork.key .. 'n' .. name_key(action.name), rest)
    fork.actions = fork.actions + 1
    return cjson.encode(action)
  end
end

local fields = redis.call('ZRANGEBYLEX', K.run_index, '(' .. origin.key .. fork.copied,
  '(' .. origin.key .. '\255', 'LIMIT', 0, BATCH_SIZE)
local bytes = 0
for _, field in ipairs(fields) do
  fork.copied = string.sub(field, 21)
  local text = inherited(string.sub(field, 21, 21), string.sub(field, 22), get_item(field))
  if text then
    put_item(fork.key .. fork.copied, text)
    bytes = bytes + #text
    if bytes > BATCH_BYTES then break end
  end
end
if #fields == 0 then
  fork.unready, fork.copied = nil, nil
  fork.stage = cjson.decode(get_item(fork.key .. 'c' .. padded(request.version)))[6].stage
  clear_timer('run_expiry', fork.key)
else
  set_timer('run_expiry', fork.key, now() + ABANDON_TIMEOUT)
end
save_run(fork)
return #fields == 0 and 1 or 0
