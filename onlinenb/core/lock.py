"""Letting threads take turns."""

import time

import cython


class Lock:
    """Hold it in a `with`, or `acquire` it and then clear `busy`.

    Testing and setting the flag cannot be interrupted while we hold the GIL, and costs a
    twentieth of a `threading.Lock`.
    """

    busy: bool
    waiting: int

    def acquire(self) -> None:
        if self.busy or self.waiting:
            self.wait()
        self.busy = True

    def wait(self) -> None:
        """A newcomer sleeps at least once, so that those who were waiting go first."""
        self.waiting += 1
        try:
            time.sleep(1e-4 if not self.busy else 1e-5)
            while self.busy:
                time.sleep(1e-5)
        finally:
            self.waiting -= 1

    def is_held(self) -> bool:
        return self.busy

    def make_way(self) -> None:
        """Give other threads a turn in the midst of a long job. Compiled code otherwise keeps the
        GIL, so they could not even ask. The lock is not held afterwards."""
        self.busy = False
        with cython.nogil:
            pass

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *error: object) -> None:
        self.busy = False
