"""Ops on two chips. Usage, with a current ttnn: mesh.py CHIP [REGEX]."""

import torch
import ttnn

from harness import Kernel, assert_same, device, main, random, refused


def scatter(x, dim):
    mapper = (ttnn.ReplicateTensorToMesh(device) if dim is None
              else ttnn.ShardTensorToMesh(device, dim))
    return ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, device=device,
                           mesh_mapper=mapper)


def gather(y):
    return [ttnn.to_torch(each) for each in ttnn.get_device_tensors(y)]


def test_dropout_gives_the_mask_of_the_whole_tensor():
    kernel, x = Kernel("dropout"), random(4, 40, 128)
    scalars = {"p": 0.4, "seed": 5, "offset": 7}
    once = kernel.run({"x": x}, **scalars)["y"]
    twice = kernel.run({"x": once}, **scalars | {"seed": 6})["y"]
    for dim in 0, 1, -1:
        y = kernel.op(scatter(x, dim), **scalars)
        assert_same(torch.cat(gather(y), dim), once)
        # A result must know how it is shared out, too.
        y = kernel.op(y, **scalars | {"seed": 6})
        assert_same(torch.cat(gather(y), dim), twice)
    for y in gather(kernel.op(scatter(x, None), **scalars)):
        assert_same(y, once)
    with refused("multiple of 32 columns on each chip"):
        kernel.op(scatter(random(32, 80), 1), **scalars)


def test_an_op_without_draws_has_one_program():
    kernel, x = Kernel("gelu"), random(128, 64)
    assert_same(torch.cat(gather(kernel.op(scatter(x, 0)))),
                kernel.run({"x": x})["y"])


def test_each_chip_seeds_its_generator():
    kernel = Kernel("dropout", "rng=hardware")
    ones = torch.ones(2, 64, 64).bfloat16()
    first, second = gather(kernel.op(scatter(ones, 0), p=0.5))
    assert 0.4 < (first == second).float().mean() < 0.6


main(globals())
