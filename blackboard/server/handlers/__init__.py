"""What the gateway does for each operation, a module for each feature. `api.py` lists them."""
