-- Which private namespaces a task or a run derives from.
--   run.private: { namespace = the set of names that may read the run without a right to it }
--   task.private: the set of namespaces of the private runs that the task has entered
-- keys: observations
-- include: runs tasks

local RUN_EVENT_FAMILIES = { run = true, approval = true, action = true }

local function is_private(namespace)
  return type(namespace) == 'string' and string.sub(namespace .. '/', 1, 8) == 'private/'
end

-- A stored observation's namespace, if it may be private. The value is never decoded.
local function namespace_of(record)
  if not string.find(record, ',"private', 1, true) then return nil end
  local unescaped = string.gsub(record, '\\.', '__')
  local first, after = string.match(unescaped, '^%[%d+,[^,]+,%["[^"]*",()"[^"]*"()')
  return cjson.decode(string.sub(record, first, after - 1))
end

-- Adds the private namespaces of one of the task's events to `found`. Returns the event's type.
local function add_event_namespaces(found, task, seq)
  local item = redis.call('XRANGE', K.log, seq, seq)[1]
  if not item then return nil end
  local entry, observation = cjson.decode(item[2][2]), item[2][4]
  local family, namespace = string.match(entry[1], '^%a+'), entry[7]
  if RUN_EVENT_FAMILIES[family] then
    local run = find_run(string.sub(entry[6], 1, 20))
    for inherited in pairs(run and run.private or {}) do found[inherited] = true end
  elseif family == 'observation' and observation ~= '0' then
    local record = redis.call('HGET', K.observations, observation)
    -- The worker may hold an observation that was erased since. A task points only to an open one.
    namespace = record and namespace_of(record)
      or not record and not task.observation and 'private/' .. task.agent
  end
  if is_private(namespace) then found[namespace] = true end
  return entry[1]
end

-- Returns the set of the task's private namespaces, and the type of its last event.
local function task_namespaces(number)
  local task = number and load_task(tonumber(number))
  if not task then return {} end
  local found, kind = task.private or {}, nil
  for seq in string.gmatch(task.seqs, '%d+') do kind = add_event_namespaces(found, task, seq) end
  return found, kind
end

-- Makes the run private to `namespace` too. If that is new, `names` may still read it.
local function make_private(run, namespace, names)
  run.private = run.private or {}
  if run.private[namespace] then return end
  run.private[namespace] = {}
  for name in pairs(names) do run.private[namespace][name] = true end
end

-- A run that was entered but has no owner has not recorded its privacy: take its last task's.
local function with_privacy(run)
  if run and not run.owner then
    for namespace in pairs((task_namespaces(run.task))) do
      make_private(run, namespace, { [run.source] = true })
    end
  end
  return run
end

-- A signal's value is as private as the task that sends it. The run's own agents may read it.
local function inherit_signal_privacy(run, header)
  local names = { [run.owner or run.source] = true }
  for name in pairs(run.members or {}) do names[name] = true end
  for namespace in pairs((task_namespaces(header.task))) do make_private(run, namespace, names) end
end

-- Records on the task that it has seen this run, since its traceback may quote it.
local function record_private_run(number, run)
  local task = number and run.private and load_task(tonumber(number))
  if not task then return end
  task.private = task.private or {}
  for namespace in pairs(run.private) do task.private[namespace] = true end
  save_task(task)
end
