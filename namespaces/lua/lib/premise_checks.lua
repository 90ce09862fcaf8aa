-- Checks what a request's observations refer to, before any of them is written.
-- keys: standing
-- include: premises

local MAX_CYCLE_STEPS = 20000

-- A breadth-first search along an index, and along `new`: the links of the request's earlier rows.
-- Each call takes one step, and returns the topic that it reached, if any, and whether it is over.
local function searcher(index, new, start)
  local queue, seen, at, after, extra = { start }, { [start] = true }, 1, '', 0
  return function()
    local found = after and next_linked(index, queue[at], after)
    after = found
    if not found then
      extra = extra + 1
      found = new[queue[at]] and new[queue[at]][extra]
    end
    if not found then
      at, after, extra = at + 1, '', 0
    elseif not seen[found] then
      seen[found], queue[#queue + 1] = true, found
    end
    return found, not queue[at]
  end
end

-- Whether `premise` rests on `topic`. It searches from both ends and stops when either is
-- exhausted, so a new conclusion costs one step however long the chain behind it is.
local function rests_on(premise, topic, request)
  local down = searcher(K.dependants, request.dependants, topic)
  local up = searcher(K.premises_by_topic, request.premises, premise)
  while true do
    local found, is_over = down()
    if found == premise or is_over then return found == premise end
    found, is_over = up()
    if found == topic or is_over then return found == topic end
    request.steps = request.steps + 2
    if request.steps > MAX_CYCLE_STEPS then
      raise('limit_exceeded', 'given: checking for a cycle takes over ' .. MAX_CYCLE_STEPS
        .. ' steps, since so much lies both behind the premises and ahead of the topics. Send fewer'
        .. ' observations at once, or use a new topic.', { field = 'given', limit = 'premise_steps' })
    end
  end
end

local function append(lists, key, item)
  lists[key] = lists[key] or {}
  table.insert(lists[key], item)
end

local function require_no_cycle(topic, id, index, request)
  local premise = string.sub(id, 1, TOPIC_ID_CHARS)
  if request.checked[premise .. topic] or with_prefix(K.dependants, premise .. topic, 1)[1] then
    return
  end
  if premise == topic or rests_on(premise, topic, request) then
    raise('invalid_input', 'given would make a cycle: the finding "' .. id .. '" '
      .. (premise == topic and 'is on the topic that is being observed. Leave it out.'
        or 'is on a topic that rests on the one being observed. Leave it out, or retract the'
        .. ' observations that link the two.'), { field = 'given', index = index })
  end
  request.checked[premise .. topic] = true
  append(request.dependants, premise, topic)
  append(request.premises, topic, premise)
end

-- `rows` are those of observations/add.lua, from `first` on. A finding with a current observation
-- is known to exist. The gateway looks for any other in its topic's history, and sends the request
-- again with `premises_exist`. `flush` writes what the script has held back.
local function check_references(header, rows, first, flush)
  local request
  for at = first, #rows do
    local row = rows[at]
    local options = row[5]
    if options and options.newest_cited and options.newest_cited > board().seq then
      raise('invalid_input', 'cites has an id that this board has never given out: none ends in '
        .. int(options.newest_cited) .. ' yet.', { field = 'cites', index = at - 1 })
    end
    if options and options.given then
      flush()
      request = request or { dependants = {}, premises = {}, checked = {}, steps = 0 }
      for _, id in ipairs(options.given) do
        if not (header.premises_exist or with_prefix(K.standing, id, 1)[1]) then
          raise('unverified_premise', '')
        end
        if row[4] ~= '' then require_no_cycle(row[2] .. row[3], id, at - 1, request) end
      end
    end
  end
end
