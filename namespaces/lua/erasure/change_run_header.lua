-- Replaces those fields of a run's header that it still has.
-- ARGV: the run's key, and the fields as a JSON object.
-- include: runs revisions
-- flags: allow-oom

local run = find_run(ARGV[1])
if not run then return end
for name, value in pairs(cjson.decode(ARGV[2])) do run[name] = run[name] and value end
save_run(run)
count_erasure_outside_topics()
