"""Compares a function's op, or its compiled form, with the function itself."""

import copy

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

TOLERANCES = {torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 3e-2}


def assert_agree(found, expected, tolerance=None):
    """Types, shapes and values. A tolerance is a share of the largest one."""
    for ours, theirs in zip(tree_leaves(found), tree_leaves(expected),
                            strict=True):
        bound, scale = 0, 1
        if torch.is_tensor(theirs) and theirs.is_floating_point():
            bound = tolerance or TOLERANCES.get(theirs.dtype, 1e-12)
            scale = max([1e-2, *theirs.detach()[theirs.isfinite()].abs()
                         .sort().values[-1:].tolist()])
        torch.testing.assert_close(
            ours, theirs, rtol=bound, atol=bound * scale, equal_nan=True
        )


def observe(function, arguments, named, parameters):
    """The results, the arguments after the call, and every gradient."""
    arguments, named = tree_map_only(
        torch.Tensor, lambda x: copy.deepcopy(x.detach()).requires_grad_(
            x.requires_grad), (arguments, named))
    torch.manual_seed(1)
    results = tree_leaves(function(*arguments, **named))
    given = [x for x in tree_leaves((arguments, named)) if torch.is_tensor(x)]
    tied = [y for y in results if getattr(y, "requires_grad", False)]
    wanted = [x for x in [*given, *parameters] if x.requires_grad]
    above = [torch.randn(y.shape, device=y.device).to(y.dtype) for y in tied]
    gradients = torch.autograd.grad(
        tied, wanted, above, materialize_grads=True) if tied else ()
    return results, len(tied), given, gradients


def assert_as_eager(ours, function, *arguments, tolerance=None, named=None):
    parameters = list(getattr(function, "parameters", tuple)())
    found, expected = (observe(each, arguments, named or {}, parameters)
                       for each in (ours, function))
    floats = [x.dtype for x in tree_leaves(expected) if torch.is_tensor(x)]
    assert_agree(found, expected, tolerance or max(
        TOLERANCES.get(dtype, 0) for dtype in floats))


def list_work(call):
    """The ops that compute or copy, with "lanewise" for each launch."""
    class Lister(TorchDispatchMode):
        def __torch_dispatch__(self, target, types, arguments, named=None):
            if target.namespace == "lanewise":
                names.append("lanewise")
            elif not target.is_view and "_unsafe_view" not in str(target):
                names.append(str(target).split(".")[1])
            return target(*arguments, **named or {})
    names = []
    with Lister():
        call()
    return names
