"""What the gateway does for each operation, a module for each area. See `calls.handles`."""
