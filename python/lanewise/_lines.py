"""Errors that name the line of the user's code."""

import linecache
import sys
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import NoReturn

from ._core import Error

_LIBRARIES = {"lanewise", "torch", "numpy", "sympy", *sys.stdlib_module_names}


def is_library(module_name: object) -> bool:
    return str(module_name).partition(".")[0] in _LIBRARIES


def is_users(frame: FrameType) -> bool:
    return not is_library(frame.f_globals.get("__name__"))


def refuse(problem: str, cause: BaseException | None = None) -> NoReturn:
    """Blames the innermost line of the user's that led here, or to `cause`."""
    frames: Iterable[tuple[FrameType, int]] = [
        *reversed(
            [*traceback.walk_tb(cause.__traceback__ if cause else None)]
        ),
        *traceback.walk_stack(sys._getframe()),
    ]
    for frame, line in frames:
        if is_users(frame):
            break
    path = frame.f_code.co_filename
    source = linecache.getline(path, line).strip()
    raise Error(f"{path}:{line}: {problem}"
                + f"\n  {source}" * bool(source)) from cause
