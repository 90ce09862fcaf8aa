-- Lists the topics that rest on some others.
-- ARGV: the most to list in all; the most for each topic; then for each topic its id, and the
--   dependant to start after or ''.
-- Returns: for as many of the topics as there was room for, their dependants' ids, joined.
-- keys: premise_changes
-- include: premises
-- flags: no-writes

local room, found = tonumber(ARGV[1]), {}
for at = 3, #ARGV, 2 do
  local ids, after = {}, ARGV[at + 1]
  for _ = 1, math.min(room, tonumber(ARGV[2])) do
    after = next_linked(K.dependants, ARGV[at], after)
    if not after then break end
    ids[#ids + 1] = after
  end
  found[#found + 1], room = table.concat(ids), room - #ids
  if room == 0 then break end
end
return found
