"""What the controller and the readers of topics must understand alike. No I/O."""
