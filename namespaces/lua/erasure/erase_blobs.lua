-- Deletes blobs.
-- ARGV: their names.
-- include: blobs
-- flags: allow-oom

for _, name in ipairs(ARGV) do drop_blob(name) end
