"""Runs a script under ttnn 0.81.1, which loads ttsim by itself.

    current_ttnn.py LIBTTSIM_SO wh|bh WORK_FOLDER SCRIPT.py [ARGS...]

This Python must have torch and ttnn, with SFPI in the package's runtime/sfpi.
WORK_FOLDER caches firmware and kernels.
"""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

library, chip, work, *script = sys.argv[1:]
package = Path(importlib.util.find_spec("ttnn").origin).parent
folder = Path(work).resolve() / chip
folder.mkdir(parents=True, exist_ok=True)
# tt-metal looks for the chip's description beside the simulator.
described = "wormhole_b0_80_arch" if chip == "wh" else "blackhole_140_arch"
shutil.copy(package / f"tt_metal/soc_descriptors/{described}.yaml",
            folder / "soc_descriptor.yaml")
os.environ.update(
    HOME=str(folder), TT_LOGGER_LEVEL="error", LOGURU_LEVEL="ERROR",
    TT_METAL_SIMULATOR=shutil.copy(library, f"{folder}/libttsim.so"),
    TT_METAL_RUNTIME_ROOT=str(package), TT_METAL_CACHE=f"{folder}/cache",
    TT_METAL_LOGS_PATH=str(folder), TT_METAL_SLOW_DISPATCH_MODE="1",
    TT_METAL_DISABLE_SFPLOADMACRO="1", TT_METAL_INSPECTOR="0",
    TT_METAL_INSPECTOR_RPC="0")
os.execv(sys.executable, [sys.executable, "-B", "-u", *script])
