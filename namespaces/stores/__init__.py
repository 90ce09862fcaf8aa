"""What a board stores, a module for each feature. Their scripts are in `lua/`."""
