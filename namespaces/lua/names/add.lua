-- Adds names of the records that a board had before it kept `names`.
-- ARGV: members, or the mark that all have been added.
-- include: names
-- flags: allow-oom

if board().created == 0 then return end
for _, member in ipairs(ARGV) do add_name(member) end
