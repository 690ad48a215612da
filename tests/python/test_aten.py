"""Each op of ATen that is translated, on PyTorch's own samples for it."""

import lanewise.torch
import pytest
import torch
from eager import assert_as_eager
from lanewise.torch._graph import aten
from torch.testing._internal.common_methods_invocations import op_db

# The database's names for the ops that it does not list under their own.
FUNCTIONAL = {
    "_softmax": "softmax", "_log_softmax": "log_softmax",
    "convert_element_type": "to", "_to_copy": "to", "copy": "clone",
    "lift_fresh_copy": "clone", "detach": "clone", "_prelu_kernel": "prelu",
    "log_sigmoid_forward": "logsigmoid", "_fused_rms_norm": "rms_norm",
    "slice_scatter": "slice_scatter", "alias": "view", "_unsafe_view": "view",
    "linalg_vector_norm": "linalg.vector_norm", "rsub": "rsub"}
# The backend's gradients run through the ops that end in "backward". What an
# empty tensor holds cannot be compared.
NAMES = {FUNCTIONAL.get(name, name) for name in [
    *aten._POINTWISE, *aten._ROWWISE, *aten._VIEWS, *aten._DECOMPOSED, "cat",
    "slice_scatter", "select_scatter", "var", "var_mean", "std", "std_mean",
    "linalg_vector_norm", "log_sigmoid_forward"]
    if "backward" not in name and "empty" not in name}
ENTRIES = [entry for entry in op_db
           if entry.name.removeprefix("nn.functional.") in NAMES]


def test_the_database_has_each_op():
    assert NAMES == {entry.name.removeprefix("nn.functional.")
                     for entry in ENTRIES}


def check(entry, dtype, device, wrap, count):
    if dtype not in entry.supported_dtypes(device.type):
        return
    has_gradients = (entry.supports_autograd and dtype
                     in entry.supported_backward_dtypes(device.type))
    # Eager's gradient of these rounds a quotient to bf16 before truncating it.
    if entry.name in ("fmod", "remainder") and dtype == torch.bfloat16:
        has_gradients = False
    samples = list(entry.sample_inputs(device.type, dtype, has_gradients))
    # Two columns have almost no gradient. Eager's is noise from its bf16 mean.
    if entry.name == "native_layer_norm" and dtype == torch.bfloat16:
        for sample in samples:
            sample.input.requires_grad_(sample.input.shape[-1] != 2)
    samples.sort(key=lambda sample: -sum(
        x.numel() for x in torch.utils._pytree.tree_leaves(sample.input)
        if torch.is_tensor(x)))

    def function(*ordered, **named):
        # The product makes an op that only copies a part of a kernel too.
        return torch.utils._pytree.tree_map_only(
            torch.Tensor, lambda y: y * 2, entry.op(*ordered, **named))
    for sample in samples[:count]:
        torch.compiler.reset()
        assert_as_eager(wrap(function), function, sample.input, *sample.args,
                        named=sample.kwargs)


def choose_dtype(entry):
    return (torch.float32 if torch.float32 in entry.supported_dtypes("cpu")
            else torch.bool)


def name_of(entry):
    return entry.formatted_name


@pytest.mark.parametrize("entry", [
    pytest.param(entry, marks=[pytest.mark.long] * bool(place % 4))
    for place, entry in enumerate(ENTRIES)], ids=name_of)
def test_the_largest_sample(entry, device):
    check(entry, choose_dtype(entry), device, lanewise.torch.op, 1)


@pytest.mark.long
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.bool])
@pytest.mark.parametrize("entry", ENTRIES, ids=name_of)
def test_every_sample(entry, dtype, device):
    check(entry, dtype, device, lanewise.torch.op, None)


@pytest.mark.long
@pytest.mark.parametrize("entry", ENTRIES, ids=name_of)
def test_the_backends_gradients(entry, device):
    check(entry, choose_dtype(entry), device,
          lambda function: torch.compile(function, backend="lanewise"), 3)
