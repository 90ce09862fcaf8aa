-- Who may read and enter a run.
--   run.owner: its first agent. A run that was entered and has none is open to every agent.
--   run.members: the set of other agents that came in by a trigger, a handoff or a grant
-- A caller is { name?, readable, is_operator }; see stores/runs/access.py.
-- include: run_privacy

-- The same rule as `_granted` in model/rights.py.
local function is_granted(grants, namespace)
  for _, grant in ipairs(grants) do
    local parent = string.match(grant, '^(.*/)%*$')
    if grant == '*' or (parent and string.sub(namespace, 1, #parent) == parent)
      or (not parent and string.sub(namespace .. '/', 1, #grant + 1) == grant .. '/') then
      return true
    end
  end
  return false
end

local function is_member(run, name)
  return not run.owner or run.owner == name or (run.members or {})[name]
end

local function require_reader(run, caller)
  for namespace, names in pairs(run.private or {}) do
    if not (names[caller.name] or is_granted(caller.readable, namespace)) then
      raise('forbidden', 'Run "' .. run.id .. '" is private, because it derives from a private '
        .. "event. Use another id, or a token with --read for the event's namespace, or have one "
        .. 'of its agents or an admin grant you the run: blackboard runs grant RUN NAME.')
    end
  end
end

local function require_member(run, caller)
  if caller.is_operator or is_member(run, caller.name) then return end
  raise('forbidden', 'Run "' .. run.id .. '" belongs to "' .. run.owner .. '". Give your run '
    .. 'another id, such as "' .. caller.name .. '/' .. run.id .. '". To share this one, have "'
    .. run.owner .. '" or an operator grant it: blackboard runs grant RUN NAME.',
    { owner = run.owner })
end

local function add_member(run, name)
  if is_member(run, name) then return end
  run.members = run.members or {}
  run.members[name] = true
end

-- Lets `name` enter the run, and read what is private in it so far. The caller saves the run.
local function share_run(run, name)
  add_member(run, name)
  for _, names in pairs(run.private or {}) do names[name] = true end
end
