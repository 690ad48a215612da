"""The kernels that prepare.py emits, and speed.py and check.py run."""

UNARY = ["sigmoid", "tanh", "exp", "silu", "gelu", "gelu_tanh", "quick_gelu",
         "relu", "relu2", "leaky_relu", "elu", "softplus", "mish", "hardswish",
         "softcap"]
GATED = [f"{name}_and_mul" for name in UNARY] + ["swiglu_clamped"]
#: Each fused kernel's name, and the arguments of `lanewise emit`.
FUSED = {
    "swiglu_fp8_group": "silu_and_mul quant=group",
    "swiglu_fp8_row": "silu_and_mul quant=row",
    "swiglu_mxfp4": "silu_and_mul quant=mx out_dtype=e2m1",
    "rope_cache": "rope kv_cache=paged",
    "norm_rope_cache": "rope qk_norm=rms kv_cache=paged",
}
TIMED = UNARY + GATED + ["rope", "dropout", "gelu_dropout", *FUSED]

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
    **FUSED,
    "swiglu_int8_row": "silu_and_mul quant=row out_dtype=int8",
    "swiglu_mxfp8": "silu_and_mul quant=mx",
    "swiglu_experts": "silu_and_mul quant=group experts=true",
    "dropout_residual": "dropout residual=true device_scalars=seed",
    "rope_split_fp8": "rope head_dim=80 rotary_dim=32 qk_norm=rms "
                      "kv_cache=split cache_dtype=e4m3fn",
    "rope_mla": "rope head_dim=64 k_head_dim=576 k_rotary_offset=512 "
                "kv_cache=mla",
    "rope_training": "rope in_place=false cos_sin=tensors batched=true",
    "rms_norm": "expr body=x*rsqrt(mean(x*x)+1e-6)*w per_column=w",
    "rms_norm_backward": "expr body=x*rsqrt(mean(x*x)+1e-6)*w per_column=w "
                         "backward=true gradients=w",
    "sin_f32": "expr body=sin(x) dtype=f32",
    "cos_f32": "expr body=cos(x) dtype=f32",
}

#: The kernels above that are also emitted as source functions.
FUNCTIONS = GATED + [name + suffix for name in UNARY
                     for suffix in ("", "_f16", "_f32")]
