"""The representation of topics that the controller and readers share. No I/O."""
