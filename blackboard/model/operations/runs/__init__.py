"""Operations on runs: executing, reading and controlling them."""
