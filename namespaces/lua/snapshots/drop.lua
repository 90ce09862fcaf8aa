-- Drops the snapshot.
-- ARGV: the token that must hold it; or '' for anyone's; or '-' for one whose time is up.
-- include: snapshot
-- flags: allow-oom

local token = ARGV[1]
if token == '' or (token == '-' and take_timer('snapshot', '')) or held_lease('snapshot', '', token) then
  drop_snapshot()
end
