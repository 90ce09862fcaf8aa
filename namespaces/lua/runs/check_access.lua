-- Raises unless the caller may use the run in this way. A run that does not exist passes.
-- ARGV: the run's id; 'read', 'enter' or 'signal'; the caller, as JSON.
-- include: run_access
-- flags: no-writes

local run, use, caller = with_privacy(find_run(name_key(ARGV[1]))), ARGV[2], cjson.decode(ARGV[3])
if not run then return end
-- A member must be able to answer its handoff, even if the run has since become private.
if use ~= 'signal' or not is_member(run, caller.name) then require_reader(run, caller) end
if use == 'enter' then require_member(run, caller) end
