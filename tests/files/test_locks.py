from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from goldgate.files.locks import locked, try_lock


def test_a_lock_has_one_holder_and_leaves_no_file(tmp_path):
    with ExitStack() as first, ExitStack() as second:
        assert try_lock(tmp_path / "a.lock", first)
        assert not try_lock(tmp_path / "a.lock", second)
        first.close()
        assert try_lock(tmp_path / "a.lock", second)
    assert list(tmp_path.iterdir()) == []


def test_no_update_is_lost_though_each_holder_removes_the_lock_file(tmp_path):
    (path := tmp_path / "count").write_text("0")

    def add(_):
        with locked(path):
            path.write_text(str(int(path.read_text()) + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(200)))
    assert (path.read_text(), list(tmp_path.iterdir())) == ("200", [path])
