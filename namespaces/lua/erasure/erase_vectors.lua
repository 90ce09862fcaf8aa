-- Erases what the index keeps of topics: their vectors and votes.
-- ARGV: the topics' ids.
-- include: memories
-- flags: allow-oom

for _, topic in ipairs(ARGV) do drop_index_data(topic) end
