"""A run's token budget. A question reserves its highest cost, so parallel ones cannot overspend."""

import threading


class Budget:
    def __init__(self, tokens: int) -> None:
        self._left = tokens
        self._reserved = 0
        self._changed = threading.Condition()

    def reserve(self, most: int) -> bool:
        with self._changed:
            # Questions in flight usually cost far less than they reserved, so wait before giving up.
            self._changed.wait_for(lambda: self._reserved + most <= self._left or not self._reserved)
            if most > self._left:
                return False
            self._reserved += most
            return True

    def settle(self, reserved: int, spent: int) -> None:
        with self._changed:
            self._reserved -= reserved
            self._left -= spent
            self._changed.notify_all()
