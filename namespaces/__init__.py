"""All the code that talks to Redis: the client, scripts, stores and the embedded server."""
