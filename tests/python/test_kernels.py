"""The package without PyTorch's ops: kernels, tables and models."""

import json
import math
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import lanewise
import ml_dtypes
import numpy as np
import pytest
import torch

LLAMA = {"model_type": "llama", "hidden_size": 256, "num_attention_heads": 4,
         "hidden_act": "silu", "rope_theta": 500000.0}


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "lanewise", *arguments],
                          capture_output=True)


def test_import_leaves_torch_alone():
    subprocess.run([sys.executable, "-c", """if True:
        import sys, lanewise
        lanewise.trace(lambda x: lanewise.silu(x)).emit("ptx", "sm_90")
        assert "torch" not in sys.modules"""], check=True)


def test_keys_take_python_values():
    spelled = lanewise.kernel("rope", dtype="f16", in_place="false",
                              axes_dims="16,56,56")
    for dtype in (torch.float16, np.float16, np.dtype("float16")):
        assert spelled == lanewise.kernel("rope", dtype=dtype, in_place=False,
                                          axes_dims=(16, 56, 56))
    assert spelled != lanewise.kernel("rope")
    assert (spelled.inputs, spelled.outputs) == (
        ["q", "k", "table", "positions"], ["q_out", "k_out"])


def test_a_bad_key_names_the_choices():
    with pytest.raises(lanewise.Error, match="valid choices: .*bf16"):
        lanewise.kernel("silu", dtype="f64")
    with pytest.raises(lanewise.Error, match="unknown kernel 'swish'"):
        lanewise.kernel("swish")


def test_files_and_pickles_give_the_same_kernel(tmp_path):
    k = lanewise.kernel("gelu_and_mul", bias=True)
    (tmp_path / "k.mlir").write_text(k.ir)
    (tmp_path / "k.json").write_text(k.emit("manifest", "gfx942"))
    for file in ("k.mlir", "k.json"):
        loaded = lanewise.kernel(tmp_path / file)
        assert loaded == k == pickle.loads(pickle.dumps(loaded))


@pytest.mark.parametrize("format, target", [
    ("hsaco", "gfx942"), ("ptx", "sm_90"), ("header", "wormhole")])
def test_emit_gives_what_the_command_writes(format, target, tmp_path):
    code = lanewise.kernel("silu_and_mul").emit(format, target=target)
    assert isinstance(code, bytes if format == "hsaco" else str)
    done = command(
        "emit",
        "silu_and_mul",
        "--target",
        target,
        "--emit",
        format,
        "-o",
        str(tmp_path / "code"),
    )
    assert done.returncode == 0
    assert (tmp_path / "code").read_bytes() == os.fsencode(code)


def test_the_command_gives_its_exit_status():
    done = command("emit", "swish")
    assert done.returncode == 2 and b"unknown kernel" in done.stderr


def test_threads_link_at_once(tmp_path, monkeypatch):
    (tmp_path / "100%").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "100%"))
    k = lanewise.kernel("relu")
    with ThreadPoolExecutor(4) as pool:
        codes = set(pool.map(lambda _: k.emit("hsaco", "gfx950"), range(24)))
    assert len(codes) == 1 and codes.pop().startswith(b"\x7fELF")


def test_check_reports():
    report = lanewise.kernel("sigmoid").check("wormhole")
    assert report.passed and 0.4 < report.max_ulp < 1
    assert "PASS" in str(report) and report.details["swept_values"] == 65536


def test_backward_warns_of_a_lost_gradient():
    k = lanewise.kernel("expr", body="x * w", per_column="w")
    with pytest.warns(UserWarning, match="'w' is broadcast"):
        assert k.backward().outputs == ["dx"]
    assert k.backward(gradients=["w"]).outputs == ["dx", "dw"]


@pytest.mark.parametrize("target", ["cpu", "gfx942", "wormhole"])
def test_run_takes_numpy_and_dlpack(target):
    k = lanewise.kernel("silu_and_mul")
    row = [[1, 2, 3, -1]]
    strided = torch.tensor(row, dtype=torch.bfloat16).repeat_interleave(2, 1)
    for x in (np.array(row, ml_dtypes.bfloat16), strided[:, ::2]):
        y = k.run(target, x=x)["y"]
        assert y.dtype == ml_dtypes.bfloat16
        np.testing.assert_allclose(y.astype(float), [[2.193176, -1.761594]],
                                   rtol=2**-7)


def test_run_takes_scalars_and_leaves_its_inputs():
    x = np.ones((4, 64), np.float32)
    y = lanewise.kernel("dropout", dtype="f32").run("cpu", x, p=0.75, seed=7)
    assert set(y["y"].ravel()) == {0, 4} and (x == 1).all()


@pytest.mark.parametrize("x, message", [
    (np.ones((2, 4)), "'x' has type f64"),
    (np.ones((2, 3), ml_dtypes.bfloat16), "'x' has shape"),
    (np.array(["a"]), "'x' has type str"),
    ([1, 2], "'x' must be a numpy or DLPack array"),
    (torch.ones(2, device="meta"), "'x' must be .* in host memory"),
    (None, "'x' is missing")])
def test_run_names_a_wrong_argument(x, message):
    with pytest.raises(lanewise.Error, match=message):
        lanewise.kernel("silu_and_mul").run("cpu", x=x)


def test_tables():
    rope = lanewise.kernel("rope", head_dim=4, theta=100)
    row = [math.cos(3), math.cos(0.3), math.sin(3), math.sin(0.3)]
    np.testing.assert_allclose(rope.tables(4)["table"][3], row, rtol=1e-7)
    np.testing.assert_allclose(rope.tables([0, 3])["table"][1], row, rtol=1e-7)
    assert set(rope.with_keys(cos_sin="tensors").tables(2)) == {"cos", "sin"}
    for wrong in (0, [], [0.5]):
        with pytest.raises(lanewise.Error, match="positions must be"):
            rope.tables(wrong)


def test_a_model_from_a_dict_or_a_folder(tmp_path):
    (tmp_path / "config.json").write_text("\ufeff" + json.dumps(LLAMA))
    for config in (LLAMA, tmp_path):
        specs = [k.spec for k in lanewise.model(config).kernels.values()]
        assert [spec["kernel"] for spec in specs] == [
            "rope", "silu_and_mul", "rms_norm", "add_rms_norm", "expr"]
        assert (specs[0]["head_dim"], float(specs[0]["theta"])) == ("64", 5e5)


def test_a_z_image_config():
    config = {"_class_name": "ZImageTransformer2DModel", "dim": 1280,
              "n_heads": 10, "axes_dims": [32, 48, 48], "rope_theta": 256.0}
    rope, = lanewise.model(config, pairing="adjacent").details["ropes"]
    assert (rope["head_dim"], rope["axes_dims"], rope["theta"]) == (
        128, [32, 48, 48], 256)


def test_an_unknown_rope_key_is_refused():
    config = {**LLAMA, "rope_wobble": 2, "rope_share": 0.5}
    with pytest.raises(lanewise.Error, match="rope_share.*\n.*rope_wobble"):
        lanewise.model(config)
    lanewise.model(config, ignore=["rope_wobble", "rope_share"], strict=True)
    with pytest.warns(UserWarning, match="rope_wobble|whole head"):
        model = lanewise.model(config, ignore="all",
                               read_as="rope_share:rotary_pct")
    assert model.details["ropes"][0]["rotary_dim"] == 32
    with pytest.raises(lanewise.Error, match="rope_wobble"):
        lanewise.model(config, ignore="all", strict=True)
