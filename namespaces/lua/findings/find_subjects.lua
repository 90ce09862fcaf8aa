-- Reads a page of the index of subjects, and keeps the topics that changed after a commit and whose
-- member contains a text.
-- ARGV: the bounds, the page's size, the text, the commit's number.
-- Returns: JSON of [the page's last member or '' at the end, [member, its last commit]...].
-- include: topic_sections
-- flags: no-writes

local page = redis.call('ZRANGEBYLEX', K.topic_subjects, ARGV[1], ARGV[2], 'LIMIT', 0, ARGV[3])
local members, ids, find, text = {}, {}, string.find, ARGV[4]
for index = 1, #page do
  if find(page[index], text, 1, true) then
    members[#members + 1], ids[#ids + 1] = page[index], string.sub(page[index], -24)
  end
end
local found, since = { page[tonumber(ARGV[3])] or '' }, tonumber(ARGV[5])
for index, score in ipairs(call_chunked('ZMSCORE', K.topic_changes, ids)) do
  local change = (tonumber(score) or 0) % CHANGES_PER_SECTION
  if change > since then found[#found + 1] = { members[index], change } end
end
return cjson.encode(found)
