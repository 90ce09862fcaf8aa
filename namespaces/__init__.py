"""All that speaks Redis: keys, scripts, the log, the stores and the embedded server."""
