"""What the server and its patches share."""

import threading
from collections.abc import Callable
from typing import Any

Control = Callable[[dict[str, Any]], Any]

# moto's models are not thread-safe. Every request holds this, and so must any thread that a patch starts.
lock = threading.RLock()

controls: dict[str, Control] = {}


def control(name: str) -> Callable[[Control], Control]:
    """Serves a function at POST /lab-api/<name>, with JSON in and out."""

    def register(function: Control) -> Control:
        controls[name] = function
        return function

    return register
