from hypothesis import given
from hypothesis import strategies as st

from controller.assignment import assigned_boards

NAMES = st.sets(st.text(max_size=5), max_size=40)


@given(controllers=NAMES.filter(bool), boards=NAMES)
def test_every_board_has_one_controller_and_none_has_more_than_an_even_share(controllers, boards):
    shares = [assigned_boards(each, controllers, boards) for each in controllers]
    assert sorted(board for share in shares for board in share) == sorted(boards)
    assert max(map(len, shares)) < len(boards) / len(controllers) + 1


def test_a_new_controller_moves_few_boards():
    boards = [f"board-{n}" for n in range(1000)]
    moved = sum(
        len(assigned_boards(c, "abcd", boards) - assigned_boards(c, "abcde", boards))
        for c in "abcd"
    )
    assert 200 <= moved < 300
