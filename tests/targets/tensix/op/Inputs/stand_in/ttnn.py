"""Stands in for ttnn 0.59 without a device. It keeps what it is to launch."""
import enum
import itertools
import math
from types import SimpleNamespace as Record

DataType = enum.Enum(
    "DataType", "BFLOAT16 BFLOAT8_B BFLOAT4_B FLOAT32 INT32 UINT32 UINT16")
bfloat16, bfloat8_b, bfloat4_b, float32, int32, uint32, uint16 = DataType
TILE_LAYOUT, ROW_MAJOR_LAYOUT = enum.Enum("Layout", "TILE ROW_MAJOR")
Arch = enum.Enum("Arch", "WORMHOLE_B0 BLACKHOLE")
BufferType = enum.Enum("BufferType", "DRAM L1")
StorageType = enum.Enum("StorageType", "HOST DEVICE")
TensorMemoryLayout = enum.Enum("TensorMemoryLayout", "INTERLEAVED")
_ttnn = Record(program_descriptor=Record(
    SourceType=enum.Enum("SourceType", "SOURCE_CODE"),
    UnpackToDestMode=enum.Enum("Mode", "Default UnpackToDestFp32")))
KernelDescriptor = ProgramDescriptor = ComputeConfigDescriptor = Record
ReaderConfigDescriptor = WriterConfigDescriptor = Record
Shape = list
launched, uploaded = [], []
device_numbers = itertools.count()


def CoreCoord(x, y):
    return Record(x=x, y=y)


def CoreRange(start, end):
    return Record(start=start, end=end)


def CoreRangeSet(ranges):
    return Record(ranges=lambda: ranges)


def CBDescriptor(*fields):
    return fields


CBFormatDescriptor = CBDescriptor


def MemoryConfig(layout, buffer_type):
    return Record(buffer_type=buffer_type, is_sharded=lambda: False,
                  shard_spec=None)


DRAM_MEMORY_CONFIG = MemoryConfig(None, BufferType.DRAM)


def Device(arch, chips=1):
    number = next(device_numbers)
    return Record(arch=lambda: arch, id=lambda: number,
                  get_num_devices=lambda: chips,
                  compute_with_storage_grid_size=lambda: CoreCoord(8, 7))


class Tensor:
    def __init__(self, shape, dtype, layout, device, memory=None):
        self.shape, self.dtype, self.layout = shape, dtype, layout
        *outer, height, width = [1] * (2 - len(shape)) + list(shape)
        self.padded_shape = [
            *outer,
            height + -height % 32,
            width + -width % 32,
        ]
        self.tile = Record(tile_shape=[32, 32])
        self.device = lambda: device
        self.storage_type = lambda: StorageType["DEVICE" if device else "HOST"]
        self.is_allocated = lambda: True
        self.memory_config = lambda: MemoryConfig(None, BufferType.DRAM)
        self.buffer_address = lambda: id(self) % 2**32
        self.logical_volume = lambda: math.prod(shape)

    @property
    def spec(self):
        return object()


allocate_tensor_on_device = Tensor


def to_memory_config(tensor, memory):
    return tensor


def reshape(tensor, shape):
    assert math.prod(shape) == math.prod(tensor.shape)
    return Tensor(list(shape), tensor.dtype, tensor.layout, tensor.device())


def from_torch(tensor, dtype, layout, device):
    uploaded.append(tensor.clone())
    return Tensor(list(tensor.shape), dtype, layout, device)


def generic_op(tensors, program):
    launched.append(program)
