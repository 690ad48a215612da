"""Part of every ttnn op: its jobs as one program of tt-metal's."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import ttnn

from arguments import _IS_CURRENT
from compute import _compute_source, _Piece
from description import _Kernel
from movers import _mover_source
from ports import _PAGE_BYTES, _WIDE
from source import _Source
from work import _MAX_CHILDREN, _Core, _Job


_DESCRIPTORS = ttnn._ttnn.program_descriptor
_BUFFERS = 32
_EXCHANGE_BUFFER = 28  # The first of the three that exchange.h names.
_MAX_ARGUMENTS = 341  # For one kernel on one core.


def _assign_buffers(kernel: _Kernel, jobs: Sequence[_Job]
                    ) -> dict[int, tuple[Any, int]]:
    """Returns each circular buffer's format and number of pages. A buffer has
    room for two calls, and a later job takes over those of an earlier one."""
    numbers: dict[Any, int] = {}
    buffers = {}
    for job in jobs:
        seen: Counter[Any] = Counter()
        for port in job.ports:
            # One that lies on a shard only supplies the format.
            pages = 1 if port.shards \
                else (port.resident_calls or 2) * len(port.pages)
            # Only one RISC-V core may ever fill a buffer.
            kind = port.writes, bool(port.passes), port.format, pages
            seen[kind] += 1
            port.buffer = numbers.setdefault((kind, seen[kind]), len(numbers))
            buffers[port.buffer] = port.format, pages
    most = _EXCHANGE_BUFFER if jobs[0].relatives else _BUFFERS
    if len(buffers) > most:
        raise ValueError(f"the tensors need {len(buffers)} circular buffers, "
                         f"and a core has {most} for them")
    if (slots := kernel.slots) and jobs[0].relatives:
        bits = ttnn.uint32 if kernel.fp32_dst else ttnn.uint16
        for number, count in enumerate([_MAX_CHILDREN, 1, 1]):
            buffers[most + number] = bits, count * slots.partial_tiles
    return buffers


def _compute_config(kernel: _Kernel, jobs: Sequence[_Job]) -> Any:
    config = ttnn.ComputeConfigDescriptor()
    config.fp32_dest_acc_en = kernel.fp32_dst
    config.dst_full_sync_en = any(job.needs_all_of_dst for job in jobs)
    # By default the unpacker drops the low bits of a 32-bit cell.
    wide = [port.buffer for job in jobs for port in job.ports
            if not port.writes and port.format in _WIDE]
    if kernel.fp32_dst and jobs[0].relatives:
        wide += [_EXCHANGE_BUFFER, _EXCHANGE_BUFFER + 2]
    if wide:
        mode = _DESCRIPTORS.UnpackToDestMode
        config.unpack_to_dest_mode = [
            mode.UnpackToDestFp32 if buffer in wide else mode.Default
            for buffer in range(64 if _IS_CURRENT else 32)]
    return config


def _core_ranges(cores: Sequence[_Core]) -> Any:
    """Neighbours make one range, which tt-metal can multicast to."""
    rows: dict[_Core, int] = {}
    for x, y in sorted(cores):
        rows[x, y] = rows.pop((x - 1, y), x)
    tops: dict[tuple[int, int, int], int] = {}
    for (right, y), left in sorted(rows.items()):
        tops[left, right, y] = tops.pop((left, right, y - 1), y)
    return ttnn.CoreRangeSet([
        ttnn.CoreRange(ttnn.CoreCoord(left, top),
                       ttnn.CoreCoord(right, bottom))
        for (left, right, bottom), top in tops.items()])


def _own_arguments(source: _Source) -> Any:
    columns, rows = (max(each) + 1 for each in zip(*source.own))
    table: Any = ttnn.RuntimeArgs() if _IS_CURRENT else [
        [[] for _ in range(rows)] for _ in range(columns)]
    for (x, y), words in source.own.items():
        if (count := len(words) + len(source.shared)) > _MAX_ARGUMENTS:
            raise ValueError(
                f"the tensors need {count} words of arguments, and a kernel "
                f"takes {_MAX_ARGUMENTS}; give them fewer dimensions")
        table[x][y] = words
    return table


def _fill_in(shared: Sequence[int | str],
             words: Mapping[str, int]) -> list[int]:
    return [words[each] if isinstance(each, str) else each for each in shared]


class _Program:
    """It holds no tensor, and serves all that lie as those of its jobs do."""

    def __init__(self, kernel: _Kernel, jobs: Sequence[_Job], piece: _Piece,
                 words: Mapping[str, int]):
        cores = list({core: None for job in jobs for core in job.shares})
        busy, buffers = _core_ranges(cores), _assign_buffers(kernel, jobs)
        sources = [(source, config) for source, config in (
            (_mover_source(jobs, cores, False), ttnn.ReaderConfigDescriptor()),
            (_mover_source(jobs, cores, True), ttnn.WriterConfigDescriptor()),
            (_compute_source(jobs, cores, piece),
             _compute_config(kernel, jobs))
        ) if source]
        kinds = (ttnn.KernelDescriptor if _IS_CURRENT else _DESCRIPTORS
                 ).SourceType
        self.descriptor = ttnn.ProgramDescriptor(
            kernels=[ttnn.KernelDescriptor(
                kernel_source=source.text, source_type=kinds.SOURCE_CODE,
                core_ranges=busy, compile_time_args=source.constants,
                runtime_args=_own_arguments(source),
                common_runtime_args=_fill_in(source.shared, words),
                config=config) for source, config in sources],
            semaphores=[ttnn.SemaphoreDescriptor(
                id=number, core_ranges=busy, initial_value=0)
                for number in range(2) if jobs[0].relatives],
            cbs=[ttnn.CBDescriptor(pages * _PAGE_BYTES[dtype], busy, [
                ttnn.CBFormatDescriptor(index, dtype, _PAGE_BYTES[dtype])])
                for index, (dtype, pages) in buffers.items()])
        self._shared = [
            (_fill_in(source.shared, words),
             [(place, each) for place, each in enumerate(source.shared)
              if isinstance(each, str)]) for source, _ in sources]
        if _IS_CURRENT:
            # Otherwise ttnn hashes the sources at every launch.
            self.descriptor.custom_program_hash = hash(repr((
                sorted(cores), buffers, kernel.fp32_dst,
                [job.needs_all_of_dst for job in jobs],
                [(each.text, each.constants, len(each.shared),
                  len(each.own[cores[0]])) for each, _ in sources]))) % 2**64

    def update(self, words: Mapping[str, int]) -> None:
        """Takes another launch's addresses and scalars."""
        for kernel, (shared, places) in zip(self.descriptor.kernels,
                                            self._shared):
            for place, name in places:
                shared[place] = words[name]
            kernel.common_runtime_args = shared
