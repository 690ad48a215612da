"""The second part of every ttnn op: its programs, and their launch."""

import math
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ttnn

from arguments import (
    _DTYPES, _SIDE, _ceil_div, _check_overlap, _check_tensor, _Kernel, _Launch,
    _measure, _padded, _scalar_bits, _shape_of, _Tensor, _tensors_of, _Tile)
from sources import _COMPUTE, _MOVE, _WALK


# tt-metal 0.59 has no TensorAccessor, and keeps its enums elsewhere.
_IS_CURRENT = hasattr(ttnn, "TensorAccessorArgs")
_DESCRIPTORS = ttnn._ttnn.program_descriptor
_PAGE_BYTES = {ttnn.bfloat16: 2048, ttnn.bfloat8_b: 1088, ttnn.float32: 4096,
               ttnn.int32: 4096}
_CELLS = {2048: "PlainCells<uint16_t>", 4096: "PlainCells<uint32_t>",
          1088: "Bfp8Cells"}
_SCRATCH_BUFFER = 31
_SCRATCH_BYTES = 4096


def _strides(sizes: Sequence[int], unit: int) -> list[int]:
    """Row-major, and 0 along what is broadcast."""
    return [unit * math.prod(sizes[axis + 1:]) if size > 1 else 0
            for axis, size in enumerate(sizes)]


def _is_whole(tile: _Tile, width: int, writes: bool, columns: int) -> bool:
    """Whether the tile can move as a page, given the tensor's `columns`."""
    if tile.whole is None or tile.half is not None and width % _SIDE:
        return False
    if not writes:
        return True
    # Its other cells must fall on padding.
    return not (tile.end % _SIDE and tile.end < columns) and all(
        tile.whole * _SIDE + cell >= columns
        for cell, column in enumerate(tile.columns) if column is None)


class _Port:
    """One Dst tile, and the circular buffer between it and its tensor."""

    def __init__(self, buffer: int, tile: _Tile, value: Any, writes: bool,
                 rows: Sequence[int], width: int):
        self.buffer, self.tile, self.value = buffer, tile, value
        shape = _padded(_shape_of(tile.tensor, value), len(rows) + 1)
        self.repeats_row = shape[-2] == 1 and rows[-1] > 1
        self.is_whole = not self.repeats_row and _is_whole(
            tile, width, writes, shape[-1])
        self.dtype = value.dtype
        if self.dtype == ttnn.bfloat8_b and not self.is_whole:
            if writes:
                raise ValueError(
                    f"'{tile.tensor.name}' cannot be bfloat8_b at this width: "
                    "its tiles are written in pieces")
            self.dtype = ttnn.bfloat16
        self.row_strides = _strides([*shape[:-2], _ceil_div(shape[-2], _SIDE)],
                                    _ceil_div(shape[-1], _SIDE))
        self.first = (tile.half or 0) * width
        self.end = tile.end or (
            shape[-1] if tile.half is None else self.first + width)

    def varies(self, loop: int) -> bool:
        return [*self.row_strides, self.tile.advance][loop] != 0


class _Loops:
    """The loops over a launch's calls: one for each leading dimension, one
    over rows of tiles and one along them, in the order that they nest."""

    def __init__(self, rows: Sequence[int], calls_across: int,
                 reads: Sequence[_Port], writes: Sequence[_Port]):
        self.extents = [*rows[:-1], _ceil_div(rows[-1], _SIDE), calls_across]
        self.order = list(range(len(self.extents)))
        # Two cores must not both write pieces of one page.
        self.unit = calls_across
        if all(port.is_whole for port in writes):
            self.unit = 1
            # Innermost go the loops along which most tiles repeat.
            self.order.sort(key=lambda loop: -sum(
                port.varies(loop) for port in reads))
        self.order = [loop for loop in self.order
                      if self.extents[loop] > 1 or loop >= len(rows) - 1]

    def affine(self, first: int, strides: Sequence[int]) -> list[int]:
        return [first, *(strides[loop] for loop in self.order)]

    def along_row(self, first: int, stride: int) -> list[int]:
        return self.affine(first, [0] * (len(self.extents) - 1) + [stride])

    def share(self, cores: int) -> list[list[int]]:
        """Each busy core's first call, and its number of calls."""
        units = math.prod(self.extents) // self.unit
        cores = min(cores, units)
        ends = [units * core // cores * self.unit for core in range(cores + 1)]
        return [[first, end - first] for first, end in zip(ends, ends[1:])]


class _Source:
    """One of a program's three kernels. Only what is in `lines` or `constants`
    makes tt-metal compile it again."""

    def __init__(self, preamble: str, loops: _Loops):
        self.head = (f"constexpr unsigned kLoops = {len(loops.order)};\n"
                     + preamble)
        self.lines = ["Arguments next;", "Walk walk(next);"]
        self.arguments = loops.affine(0, loops.extents)[1:]
        self.constants: list[int] = []

    def take(self, word: int) -> str:
        self.arguments.append(word)
        return "next()"

    def take_affine(self, words: Sequence[int]) -> str:
        self.arguments.extend(words)
        return "Affine(next)"

    def text(self) -> str:
        body = "".join(f"  {line}\n" for line in self.lines)
        return f"{self.head}\nvoid kernel_main() {{\n{body}}}\n"


def _addressing(source: _Source, value: Any) -> str:
    """C++ for something that finds the pages of a tensor."""
    place = (
        f"{source.take(value.buffer_address())}, {_PAGE_BYTES[value.dtype]}"
    )
    if not _IS_CURRENT:
        in_dram = value.memory_config().buffer_type == ttnn.BufferType.DRAM
        return f"InterleavedAddrGen<{str(in_dram).lower()}>{{{place}}}"
    first = len(source.constants)
    source.constants += ttnn.TensorAccessorArgs(value).get_compile_time_args()
    return f"TensorAccessor(TensorAccessorArgs<{first}>(), {place})"


def _declare_tile(source: _Source, loops: _Loops, port: _Port,
                  scratch: str) -> str:
    tile, page_bytes = port.tile, _PAGE_BYTES[port.value.dtype]
    tensor = _addressing(source, port.value)
    if port.is_whole:
        page = loops.affine((tile.whole or 0) + port.first // _SIDE,
                            [*port.row_strides, tile.advance // _SIDE])
        return (f"WholeTile tile{port.buffer}{{{port.buffer}, {page_bytes}, "
                f"{tensor}, {source.take_affine(page)}}};")
    offsets = ("kNone" if each is None else str(each) for each in tile.columns)
    flags = port.repeats_row, tile.fill is not None, tile.negated
    fill = 0 if tile.fill is None else tile.fill
    source.lines.append(
        f"static const Columns columns{port.buffer} = "
        f"{{{{{', '.join(offsets)}}}, {tile.divisor}, "
        f"{', '.join(str(each).lower() for each in flags)}, "
        f"0x{struct.pack('>f', fill).hex()}}};")
    return (f"GatheredTile tile{port.buffer}{{{port.buffer}, "
            f"{_CELLS[page_bytes]}(), columns{port.buffer}, {tensor}, "
            f"{source.take_affine(loops.affine(0, [*port.row_strides, 0]))}, "
            f"{source.take_affine(loops.along_row(port.first, tile.advance))},"
            f" {source.take(port.end)}, {scratch}}};")


def _mover(loops: _Loops, ports: Sequence[_Port], writes: bool) -> _Source:
    source = _Source(_WALK + _MOVE, loops)
    scratch = f"get_write_ptr({_SCRATCH_BUFFER}) + {writes * _SCRATCH_BYTES}"
    for port in ports:
        source.lines.append(_declare_tile(source, loops, port, scratch))
    tiles = ", ".join(f"tile{port.buffer}" for port in ports)
    source.lines.append(f"{'write' if writes else 'read'}All(walk, {tiles});")
    return source


def _copies(ports: Sequence[_Port], copy: str, switch: str) -> list[str]:
    lines = []
    for before, port in zip([ports[-1], *ports], ports):
        if before.dtype != port.dtype:
            lines.append(f"  {switch}({before.buffer}, {port.buffer});")
        lines.append(f"  {copy}({port.buffer}, {port.tile.index});")
    return lines


@dataclass(frozen=True)
class _Job:
    """A launch whose arguments have passed every check."""

    kernel: _Kernel
    rows: Sequence[int]
    loops: _Loops
    reads: Sequence[_Port]
    writes: Sequence[_Port]
    bits: Mapping[str, int]


def _compute(job: _Job) -> _Source:
    kernel, loops, bits = job.kernel, job.loops, job.bits
    source = _Source(_COMPUTE + _WALK + kernel.header, loops)
    symbol, lines = f"lanewise_{kernel.name}", source.lines
    lines += [f"start({job.reads[-1].buffer}, {job.writes[-1].buffer});",
              f"{symbol}_tile_init();"]
    if kernel.seeds_generator:
        lines.append("MATH(init_prng_seed(get_arg_val<uint32_t>(2)));")
    arguments = ["0"]
    if kernel.scalars:
        words = ", ".join(source.take(bits[s.name]) for s in kernel.scalars)
        lines.append(f"const sfpu::{symbol}_scalars scalars{{{words}}};")
        arguments.append("scalars")
    if kernel.takes_place:
        for name in "seed", "offset":
            lines += [f"uint64_t {name} = {source.take(bits[name] % 2**32)};",
                      f"{name} |= uint64_t({source.take(bits[name] >> 32)}) "
                      "<< 32;"]
        row = loops.affine(0, [*_strides(job.rows, 1)[:-1], _SIDE, 0])
        column = loops.along_row(bits["column_offset"], kernel.call_columns)
        lines += [f"const auto row = {source.take_affine(row)};",
                  f"const auto column = {source.take_affine(column)};"]
        arguments += ["seed", "seed >> 32", "offset + row.at(walk)",
                      "(offset + row.at(walk)) >> 32", "column.at(walk)"]
    lines += ["for (; walk.left > 0; walk.step()) {",
              "  tile_regs_acquire();",
              *_copies(job.reads, "load", "switchInput"),
              f"  {symbol}_tile({', '.join(arguments)});",
              "  tile_regs_commit();",
              "  tile_regs_wait();",
              *_copies(job.writes, "store", "pack_reconfig_data_format"),
              "  tile_regs_release();",
              "}"]
    return source


def _compute_config(job: _Job) -> Any:
    config = ttnn.ComputeConfigDescriptor()
    config.fp32_dest_acc_en = job.kernel.fp32_dst
    config.dst_full_sync_en = job.kernel.full_dst
    # By default the unpacker drops the low bits of a 32-bit cell.
    wide = [port.buffer for port in job.reads
            if port.dtype in (ttnn.float32, ttnn.int32)]
    if wide:
        mode = _DESCRIPTORS.UnpackToDestMode
        config.unpack_to_dest_mode = [
            mode.UnpackToDestFp32 if buffer in wide else mode.Default
            for buffer in range(64 if _IS_CURRENT else 32)]
    return config


def _core_arguments(job: _Job, cores: Sequence[Any]) -> tuple[Any, Any]:
    """The cores that have work, and each one's share and seed."""
    shares = job.loops.share(len(cores))
    table: Any = ttnn.RuntimeArgs() if _IS_CURRENT else [
        [[] for _ in range(max(core.y for core in cores) + 1)]
        for _ in range(max(core.x for core in cores) + 1)]
    rows: dict[tuple[int, int], Any] = {}
    for number, (core, share) in enumerate(zip(cores, shares)):
        seed = (job.bits.get("seed", 0) + 0x9E3779B9 * number) % 2**32
        table[core.x][core.y] = [*share, seed]
        # Neighbours make one range, which tt-metal can multicast to.
        rows[core.x, core.y] = rows.pop((core.x - 1, core.y), core)
    return ttnn.CoreRangeSet([ttnn.CoreRange(first, ttnn.CoreCoord(*last))
                              for last, first in rows.items()]), table


def _program(job: _Job, cores: Sequence[Any]) -> Any:
    busy, table = _core_arguments(job, cores)
    kinds = (ttnn.KernelDescriptor if _IS_CURRENT else _DESCRIPTORS).SourceType
    kernels = [
        ttnn.KernelDescriptor(
            kernel_source=source.text(), source_type=kinds.SOURCE_CODE,
            core_ranges=busy, compile_time_args=source.constants,
            runtime_args=table, common_runtime_args=source.arguments,
            config=config)
        for source, config in (
            (_mover(job.loops, job.reads, False),
             ttnn.ReaderConfigDescriptor()),
            (_mover(job.loops, job.writes, True),
             ttnn.WriterConfigDescriptor()),
            (_compute(job), _compute_config(job)))]
    pages = [(port.buffer, port.dtype, _PAGE_BYTES[port.dtype])
             for port in (*job.reads, *job.writes)]
    pages.append((_SCRATCH_BUFFER, ttnn.float32, _SCRATCH_BYTES))
    buffers = [ttnn.CBDescriptor(2 * size, busy,
                                 [ttnn.CBFormatDescriptor(index, dtype, size)])
               for index, dtype, size in pages]
    return ttnn.ProgramDescriptor(kernels=kernels, semaphores=[], cbs=buffers)


def _interleaved(memory: Any) -> Any:
    return ttnn.MemoryConfig(ttnn.TensorMemoryLayout.INTERLEAVED,
                             memory.buffer_type)


class _Call:
    """One call of the op: its arguments by name, and then its results too."""

    def __init__(self, kernel: _Kernel, values: dict[str, Any], dtype: Any,
                 memory: Any):
        self.kernel, self.values = kernel, values
        self.dtype, self.memory = dtype, memory
        self.bits = {scalar.name: _scalar_bits(scalar, values[scalar.name])
                     for scalar in (*kernel.scalars, *kernel.draw_scalars)}
        # Where 0.59 needs an interleaved stand-in, how its result is sharded.
        self.shardings: dict[str, Any] = {}

    def reachable(self, name: str, memory: Any) -> Any:
        if _IS_CURRENT or not memory.is_sharded():
            return memory
        self.shardings[name] = memory
        return _interleaved(memory)

    def allocate(self, tensor: _Tensor, shape: Sequence[int], first: Any,
                 is_whole: bool) -> Any:
        """A result, which follows the first input where it can."""
        choices, dtype = _DTYPES[tensor.type], self.dtype
        if dtype is None or tensor.type == "bool":
            follows = first.dtype in choices and is_whole
            dtype = first.dtype if follows else choices[0]
        if dtype not in choices:
            raise TypeError(f"'dtype' is {dtype}, and must be "
                            + " or ".join(map(str, choices)))
        memory = self.memory
        if memory is None:
            memory = first.memory_config()
            if list(first.shape) != shape:
                memory = _interleaved(memory)
        return ttnn.allocate_tensor_on_device(
            ttnn.Shape(shape), dtype, ttnn.TILE_LAYOUT, first.device(),
            self.reachable(tensor.name, memory))

    def prepare(self, launch: _Launch) -> _Job:
        kernel, values = self.kernel, self.values
        inputs = _tensors_of(launch.reads)
        for tensor in inputs:
            _check_tensor(kernel, tensor, values[tensor.name])
        rows, width, lead, rank = _measure(kernel, inputs, values)
        for tensor in _tensors_of(launch.writes):
            if tensor not in inputs:
                columns = tensor.columns(width)
                values[tensor.name] = self.allocate(
                    tensor, [*rows, columns][-rank:], values[lead.name],
                    all(_is_whole(tile, width, True, columns)
                        for tile in launch.writes if tile.tensor == tensor))
        for name in (tensor.name for tensor in inputs):
            memory = self.reachable(name, values[name].memory_config())
            if name in self.shardings and values[name].is_sharded():
                values[name] = ttnn.to_memory_config(values[name], memory)
        count, tiles = len(launch.reads), (*launch.reads, *launch.writes)
        ports = [_Port(buffer, tile, values[tile.tensor.name], buffer >= count,
                       rows, width)
                 for buffer, tile in enumerate(tiles)]
        reads, writes = ports[:count], ports[count:]
        loops = _Loops(rows, _ceil_div(width, kernel.call_columns), reads,
                       writes)
        return _Job(kernel, rows, loops, reads, writes, self.bits)

    def result(self, name: str) -> Any:
        if name in self.shardings:
            return ttnn.to_memory_config(self.values[name],
                                         self.shardings[name])
        return self.values.get(name)


def _list_cores(cores: Any, device: Any) -> list[Any]:
    grid = device.compute_with_storage_grid_size()
    every = [
        ttnn.CoreCoord(x, y) for y in range(grid.y) for x in range(grid.x)
    ]
    if cores is None:
        return every
    chosen = [core for core in every for each in cores.ranges()
              if each.start.x <= core.x <= each.end.x
              and each.start.y <= core.y <= each.end.y]
    if not chosen or len(chosen) != cores.num_cores():
        raise ValueError(
            f"'cores' must be some of the device's {grid.x} by {grid.y}")
    return chosen


def _run(kernel: _Kernel, values: dict[str, Any], results: Sequence[str],
         dtype: Any, memory: Any, cores: Any) -> Any:
    inputs = {name: value for name, value in values.items()
              if isinstance(value, ttnn.Tensor)}
    call = _Call(kernel, values, dtype, memory)
    # A later group of heads, such as k, may be left out.
    jobs = [call.prepare(launch)
            for number, launch in enumerate(kernel.launches)
            if number == 0 or values[launch.reads[0].tensor.name] is not None]
    _check_overlap(inputs, results)
    chosen = _list_cores(cores, jobs[0].reads[0].value.device())
    for job in jobs:
        if math.prod(job.loops.extents) > 0:
            ttnn.generic_op([port.value for port in (*job.reads, *job.writes)],
                            _program(job, chosen))
    given = tuple(map(call.result, results))
    return given[0] if len(given) == 1 else given
