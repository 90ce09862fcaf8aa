-- Drops the parts of uploads that were never finished.
-- ARGV: uploads whose timers are due.
-- include: timers blobs
-- flags: allow-oom

for _, upload in ipairs(ARGV) do
  if pop_due_timer('upload', upload) then
    drop_parts(upload, parse_size(redis.call('HGET', K.blob_uploads, upload)))
    redis.call('HDEL', K.blob_uploads, upload)
  end
end
