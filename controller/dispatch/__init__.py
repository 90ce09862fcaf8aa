"""Which agents an event wakes, and the breakers that stop them. Pure, but for `stage`."""
