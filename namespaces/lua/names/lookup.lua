-- Finds the stored spellings of some names.
-- ARGV: a member of `names` for each.
-- Returns: nil if `names` is incomplete; or the aliases' revision, then each stored member or ''.
-- include: names
-- flags: no-writes

if not has_all_names() then return nil end
local found = { int(revision('aliases')) }
for index, member in ipairs(ARGV) do found[index + 1] = stored_name(member) or '' end
return found
