"""What the gateway serves. Each module has `routes(gateway)`, which gives Starlette routes."""
