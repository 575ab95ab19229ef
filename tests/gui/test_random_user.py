from random_user import SLOW_TO_LOAD, RandomUser


def test_a_random_user_meets_no_error(window):
    user = RandomUser(window, seed=1, avoid=SLOW_TO_LOAD)
    for _ in range(150):
        user.act()
    window.document.pause()
    window.settle()
    assert not user.faults
    assert len(window.document.history.done) > 5
