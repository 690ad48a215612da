"""The norms that `lanewise.model` finds, against those of transformers."""

import pytest
import torch
import transformers

import lanewise
import lanewise.torch


@pytest.mark.parametrize("kind", [
    "llama", "qwen3", "gemma2", "glm4", "olmo2", "starcoder2", "phi"])
def test_a_layer_has_the_norm_of_transformers(kind):
    config = transformers.AutoConfig.for_model(kind, num_hidden_layers=1)
    with torch.device("meta"):
        layer = transformers.AutoModel.from_config(config).layers[0]
    norm = next(module for name, module in layer.named_children()
                if "norm" in name).to_empty(device="cpu")
    torch.manual_seed(0)
    weights = [each.detach().normal_() for each in norm.parameters()]
    # At this size, epsilon matters.
    x = 1e-3 * torch.randn(3, config.hidden_size)
    kernels = lanewise.model({"model_type": kind}, dtype="f32").kernels
    kernel = kernels.get("rms_norm") or kernels["layer_norm"]
    torch.testing.assert_close(lanewise.torch.op(kernel)(x, *weights), norm(x))
    assert ("add_residual" in kernels) == (kind not in ("olmo2", "phi"))
