"""The controller: stages that decide, and the loop that commits their decisions."""
