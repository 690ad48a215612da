"""Arrays to and from the library's tensors."""

from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
import numpy.typing as npt

from . import _core

Array: TypeAlias = npt.NDArray[Any]

# The types that kernels take, as both numpy and PyTorch name them.
TYPE_NAMES = {
    "bf16": "bfloat16", "f16": "float16", "f32": "float32",
    "e4m3fn": "float8_e4m3fn", "e4m3fnuz": "float8_e4m3fnuz",
    "e5m2": "float8_e5m2", "bool": "bool", "i8": "int8", "u8": "uint8",
    "i32": "int32", "i64": "int64"}

_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 5: "complex"}
_DLPACK_TYPES = {
    4: ml_dtypes.bfloat16, 6: np.bool_, 10: ml_dtypes.float8_e4m3fn,
    11: ml_dtypes.float8_e4m3fnuz, 12: ml_dtypes.float8_e5m2}


def as_array(name: str, given: Any) -> Array:
    """A view of a numpy array, or of any other that speaks DLPack."""
    if isinstance(given, (np.ndarray, np.generic)):
        return np.asarray(given, given.dtype.newbyteorder("="))
    try:
        bits, code = _core.view_bits(given)
        viewed: Array = bits.view(
            _DLPACK_TYPES.get(code)
            or f"{_DLPACK_KINDS[code]}{8 * bits.itemsize}")
    except (TypeError, KeyError):
        raise _core.Error(
            f"tensor {name!r} must be a numpy or DLPack array in host memory; "
            f"this {type(given).__name__} is not") from None
    return viewed


def to_tensor(name: str, given: Any) -> _core.Tensor:
    array = as_array(name, given)
    if array.dtype.hasobject:
        raise _core.Error(f"tensor {name!r} holds objects, not numbers")
    return _core.Tensor.copy(name, array.dtype.name, array.shape,
                             array.ravel().view(np.uint8))


def to_arrays(tensors: dict[str, _core.Tensor]) -> dict[str, Array]:
    return {name: tensor.data().view(TYPE_NAMES[tensor.type])
            .reshape(tensor.shape) for name, tensor in tensors.items()}
