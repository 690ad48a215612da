"""The kernels that prepare.py emits, and speed.py and check.py run."""

UNARY = ["sigmoid", "tanh", "exp", "silu", "gelu", "gelu_tanh", "quick_gelu",
         "relu", "relu2", "leaky_relu", "elu", "softplus", "mish", "hardswish",
         "softcap"]
GATED = [f"{name}_and_mul" for name in UNARY] + ["swiglu_clamped"]
TIMED = UNARY + GATED + ["rope", "dropout", "gelu_dropout"]

GENERATORS = ["threefry", "philox"]
#: The dropout that is compared with the cpu target's. Its rows cross 2^32.
MASK_SHAPE = (257, 1003)
MASK_SCALARS = {"p": 0.3, "seed": 0xFEDCBA9876543210, "offset": 2 ** 32 - 100,
                "column_offset": 64}

#: Each kernel's name, and the arguments of `lanewise emit` that make it.
KERNELS = {
    **{name: name for name in UNARY + GATED},
    **{f"{name}_{dtype}": f"{name} dtype={dtype}"
       for name in UNARY for dtype in ("f16", "f32")},
    **{f"dropout_{rng}": f"dropout rng={rng} mask=true" for rng in GENERATORS},
    "dropout": "dropout",
    "gelu_dropout": "gelu dropout=true",
    "rope": "rope head_dim=128",
    "rope_64": "rope head_dim=64",
    "rope_33": "rope head_dim=33 rotary_dim=26",
    "swiglu_backward": "silu_and_mul backward=true",
    "swiglu_fp8": "silu_and_mul out_dtype=e4m3fn",
}
