"""Calls that may never return."""

from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

Result = TypeVar("Result")


class Worker:
    """One thread that takes calls in order. Unlike an executor's, it cannot keep Python from exiting when one hangs."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        Thread(target=self._serve, daemon=True).start()

    def call(self, function: Callable[[], Result]) -> Result:
        future: Future[Result] = Future()
        self._calls.put((function, future))
        try:
            return future.result(self.seconds)
        except TimeoutError:
            if future.done():  # the call's own
                raise
            raise TimeoutError(f"no answer in {self.seconds:g} s") from None

    def close(self) -> None:
        self._calls.put(None)

    def _serve(self) -> None:
        for function, future in iter(self._calls.get, None):
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)
            except SystemExit as exit:  # it would end this thread in silence
                future.set_exception(RuntimeError(f"it called sys.exit({exit.code})"))
