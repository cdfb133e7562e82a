"""What many programs need of one reference set is worked out once, and lasts as long as that set does."""

import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from dsl.types import Values

Value = TypeVar("Value")

_KEPT: WeakKeyDictionary[Any, dict[Hashable, list[Any]]] = WeakKeyDictionary()
_LOCK = threading.Lock()


def shared(owner: Any, key: Hashable, compute: Callable[[], Value]) -> Value:
    """`compute()`, once for each owner and key, however many threads ask. It must not refer to the owner."""
    with _LOCK:
        slot = _KEPT.setdefault(owner, {}).setdefault(key, [threading.Lock()])
    with slot[0]:
        if len(slot) == 1:
            slot.append(compute())
    return slot[1]


def alike(values: Values) -> Iterator[tuple[Any, Any]]:
    """Each distinct value, with the rows that have it. A setting, such as k, is seldom more than one."""
    if len(values) and values.strides == (0,):
        yield values.item(0), slice(None)
        return
    codes: dict[Any, int] = {}
    rows = np.array([codes.setdefault(value, len(codes)) for value in values.tolist()])
    for value, code in codes.items():
        yield value, slice(None) if len(codes) == 1 else rows == code
