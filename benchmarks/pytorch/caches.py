#!/usr/bin/env python3
"""Times a norm with RoPE and a cache write, in each layout of the cache."""
import argparse
import functools
import sys
from pathlib import Path
from typing import Any

import torch

from lanewise.torch import op
from op_cases import noise
from op_timing import record, time_steps

sys.path.append(str(Path(__file__).parents[1]))
from markers import replace_between  # noqa: E402

Q_HEADS, K_HEADS, HEAD_DIM, PAGE_SIZE = 32, 8, 128, 16
#: The first is the one that the others are held against.
FORMS = ["kv_cache=paged", "kv_cache=paged slot_dtype=i32",
         "kv_cache=paged qk_norm_over=heads", "kv_cache=shuffled",
         "kv_cache=paged cache_dtype=e4m3fn",
         "kv_cache=shuffled cache_dtype=e4m3fn",
         "kv_cache=shuffled cache_dtype=e4m3fn cache_scales=token"]
#: Each column's tokens, and the slots from one token's to the next one's.
LOADS = {"16 users": (16, PAGE_SIZE + 1), "256 users": (256, PAGE_SIZE + 1),
         "2,048 tokens": (2048, 1), "16,384 tokens": (16384, 1)}


def make_inputs(keys: dict[str, str], table: torch.Tensor, tokens: int,
                step: int) -> dict[str, Any]:
    dtype = torch.float8_e4m3fn if "cache_dtype" in keys else torch.bfloat16
    pages, run = tokens * step // PAGE_SIZE, 16 // dtype.itemsize
    shapes: list[tuple[int, ...]] = [(PAGE_SIZE, K_HEADS, HEAD_DIM)] * 2
    if keys["kv_cache"] == "shuffled":
        shapes = [(K_HEADS, HEAD_DIM // run, PAGE_SIZE, run),
                  (K_HEADS, PAGE_SIZE // run, HEAD_DIM, run)]
    slot_type = torch.int32 if "slot_dtype" in keys else torch.int64
    inputs = {"table": table, "positions": torch.arange(tokens),
              "slots": torch.arange(tokens, dtype=slot_type) * step,
              "v": noise(tokens, K_HEADS, HEAD_DIM)}
    for name, heads in ("q", Q_HEADS), ("k", K_HEADS):
        inputs[name] = noise(tokens, heads, HEAD_DIM)
        inputs[f"{name}_weight"] = noise(
            heads * HEAD_DIM if "qk_norm_over" in keys else HEAD_DIM)
    for name, shape in zip(("key", "value"), shapes):
        inputs[f"{name}_cache"] = torch.empty(pages, *shape, dtype=dtype)
        if "cache_scales" in keys:
            inputs[f"{name[0]}_scale"] = torch.empty(pages, K_HEADS, PAGE_SIZE)
    return inputs


def call_each(rope: Any, sets: list[dict[str, Any]]) -> None:
    for inputs in sets:
        rope(**inputs)


def measure(tokens: int, step: int) -> list[float]:
    """Microseconds a call, for each form."""
    count, steps = min(2**15 // tokens + 1, 32), {}
    for form in FORMS:
        keys = dict(word.split("=") for word in form.split())
        rope = op("rope", qk_norm="rms", **keys)
        table = torch.tensor(rope.kernel.tables(tokens)["table"])
        steps[form] = functools.partial(call_each, rope, [
            make_inputs(keys, table, tokens, step) for _ in range(count)])
        steps[form]()
    times = time_steps({form: record({"all": steps[form]}) for form in FORMS})
    return [times[form]["all"] / count for form in FORMS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", type=Path, help="rewrite its table")
    options = parser.parse_args()
    torch.set_default_device("cuda")
    # The default stream cannot be captured.
    torch.cuda.set_stream(torch.cuda.Stream())
    columns = [measure(*load) for load in LOADS.values()]
    table = "\n".join([
        f"| Keys | {' | '.join(LOADS)} |", "|---|" + "---:|" * len(LOADS),
        *(f"| `{form}` | {' | '.join(f'{time:.1f}' for time in times)} |"
          for form, *times in zip(FORMS, *columns))])
    print(table)
    if options.page:
        replace_between(options.page, "caches", table)


if __name__ == "__main__":
    main()
