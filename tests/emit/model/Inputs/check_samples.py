"""Runs `lanewise model` on each config in a folder of samples."""
import json
import math
import pathlib
import subprocess
import sys


def emit(config, target, folder):
    # The reference is transformers, which does not read this key.
    keys = ["ignore=attn_factor"] if "deepseek-r1" in config.name else []
    report = json.loads(subprocess.check_output([
        "lanewise", "model", config, *keys, "--json", "--target", target,
        "-o", folder, "--positions", "64"]))
    assert report["activation"] and report["ropes"], config
    for kernel in report["kernels"]:
        assert (folder / f"{kernel['name']}.manifest.json").exists(), config
    return report


def compare(name, report, expected):
    for key in "head_dim", "hidden_act":
        assert report[key] == expected[key], (name, key)
    for rope, wanted in zip(report["ropes"], expected["ropes"], strict=True):
        assert rope["layer_type"] == wanted["layer_type"], name
        # The reference has none for DeepSeek-V3, whose pairs are adjacent.
        assert rope["pairing"] == (wanted["pairing"] or "adjacent"), name
        assert math.isclose(rope["amplitude"], wanted["amplitude"]), name
        for a, b in zip(rope["inv_freq"], wanted["inv_freq"], strict=True):
            assert math.isclose(a, b, rel_tol=1e-5), name


samples, scratch = map(pathlib.Path, sys.argv[1:])
known = json.loads((samples / "transformers-rope.json").read_text())["models"]
reports = {}
for config in sorted(samples.glob("configs/*.json")):
    for target in "gfx942", "wormhole":
        reports[config.stem] = emit(
            config, target, scratch / target / config.stem)
for name, expected in known.items():
    compare(name, reports[name], expected)
print(f"{len(reports)} configs emitted, {len(known)} compared")
