"""Any broadcast, slice or order of dimensions, beside eager PyTorch."""

import random

import lanewise
import lanewise.torch
import pytest
import torch
import torch.nn.functional as F
from references import assert_close, rms_norm, rotate, swiglu, table_of
from test_gradients import assert_same_gradients
from torch._subclasses import FakeTensorMode
from torch.profiler import ProfilerActivity, profile

op = lanewise.torch.op


def scatter(shape, rng, device):
    """A tensor that is permuted, sliced or expanded at random."""
    order = list(range(len(shape)))
    if rng.random() < 0.7:
        rng.shuffle(order)
    steps = [rng.choice([1, 1, 1, 1, 2, 0]) for _ in shape]
    strides, extent = list(shape), 1
    for axis in order:
        strides[axis] = extent * steps[axis]
        extent *= max(shape[axis] * steps[axis], 1) + (rng.random() < 0.2)
    return torch.randn(extent + 1, device=device).as_strided(
        shape, strides, rng.randrange(2))


def random_shape(rng):
    return [rng.choice([1, 2, 3, 5, 8]) for _ in range(rng.randint(1, 5))]


def shrink(shape, rng):
    """A shape that broadcasts to this one."""
    return [rng.choice([size, size, 1])
            for size in shape[rng.choice([0, 0, 1, 2]):]]


def allocated_by(call):
    """The result, and the sizes in bytes of all that the call allocated."""
    with profile(activities=[ProfilerActivity.CPU],
                 profile_memory=True) as profiled:
        result = call()
    return result, sorted(
        event.nbytes() for event in profiled.profiler.kineto_results.events()
        if event.name() == "[memory]" and event.nbytes() > 0)


def significant_strides(tensor):
    return [stride for size, stride in zip(tensor.shape, tensor.stride())
            if size > 1]


def product(a, b):
    return a * b


@pytest.mark.parametrize("seed", range(3))
def test_random_elementwise_layouts(seed, device):
    rng, made = random.Random(seed), op(lanewise.trace(product))
    for _ in range(10):
        shape = random_shape(rng)
        a, b = (scatter(sizes, rng, device) for sizes in rng.sample(
            [shape, shrink(shape, rng), shrink(shape, rng)], 2))
        y, sizes = allocated_by(lambda: made(a, b))
        assert torch.equal(y, a * b)
        assert significant_strides(y) == significant_strides(a * b)
        assert device.type != "cpu" or sizes == [y.nbytes]
        with FakeTensorMode() as mode:
            fake = made(mode.from_tensor(a), mode.from_tensor(b))
        assert (fake.shape, fake.stride()) == (y.shape, y.stride())
        assert_same_gradients(made, product,
                              [a.requires_grad_(), b.requires_grad_()])


@pytest.mark.parametrize("function, halves", [(rms_norm, 1), (swiglu, 2)])
def test_random_layouts_of_whole_rows(function, halves, device):
    rng = random.Random(halves)
    made = op(function if halves == 1 else "silu_and_mul")
    for _ in range(8):
        shape = random_shape(rng) + [rng.choice([2, 6, 34])]
        inputs = [scatter(sizes, rng, device)
                  for sizes in [shape, shrink(shape, rng)][:3 - halves]]
        y, sizes = allocated_by(lambda: made(*inputs))
        assert device.type != "cpu" or sizes == [y.nbytes]
        assert_same_gradients(made, function,
                              [x.requires_grad_() for x in inputs])


def test_random_layouts_of_heads(device):
    rng, rope = random.Random(0), op("rope", head_dim=8, in_place=False)
    table = table_of(rope, 9, device)
    for _ in range(5):
        q, k = (scatter([2, 3, heads, 8], rng, device) for heads in (4, 2))
        positions = torch.randint(9, (3, 2), device=device).T
        results, sizes = allocated_by(lambda: rope(q, k, table, positions))
        assert device.type != "cpu" or sizes == [k.nbytes, q.nbytes]
        for y, x in zip(results, (q, k)):
            assert_close(y.flatten(0, 1),
                         rotate(x.flatten(0, 1), table[positions.flatten()]))


def test_a_backward_pass_allocates_only_the_gradient():
    x = torch.randn(2, 6, 5, 7).permute(0, 3, 1, 2)[..., 1:].requires_grad_()
    y, above = op("silu")(x), torch.randn(7, 1, 1).expand_as(x)
    (dx,), sizes = allocated_by(lambda: torch.autograd.grad(y, x, above))
    assert sizes == [dx.nbytes]
    assert_close(dx, *torch.autograd.grad(F.silu(x), x, above))


@pytest.mark.parametrize("shape", [(2, 8, 7, 7), (1, 8, 1, 7), (2, 8, 1, 1)])
@pytest.mark.parametrize("keys", [{}, {"dropout": True}])
def test_channels_last_stays(shape, keys, device):
    x = torch.randn(shape, device=device).to(memory_format=torch.channels_last)
    made, seed = op("relu", **keys), {"seed": 1} if keys else {}
    y = made(x, **seed)
    assert y.stride() == x.relu().stride()
    assert torch.equal(y, made(x.contiguous(), **seed))


def test_a_graph_follows_the_order_of_dimensions(device):
    made = op(product)
    compiled = torch.compile(lambda x, w: made(x.sin(), w) + 1, fullgraph=True,
                             dynamic=True)
    for shape in [(2, 8, 5, 7), (3, 4, 6, 9)]:
        x = torch.randn(shape, device=device).to(
            memory_format=torch.channels_last)
        w = torch.randn(shape[1], 1, 1, device=device)
        y = compiled(x, w)
        assert y.stride() == x.stride()
        assert_close(y, x.sin() * w + 1)


def test_a_graph_guards_the_order_of_free_strides():
    relu, seen = op("relu"), []

    def backend(graph, _):
        [traced] = [node.meta["example_value"]
                    for node in graph.graph.output_node().args[0]]
        order = traced.dim_order()
        return lambda *inputs: seen.append(order) or graph(*inputs)
    compiled = torch.compile(lambda x: relu(x), backend=backend, dynamic=True)
    for strides in [(200, 20, 1), (20, 200, 1)]:
        y = compiled(torch.randn(2000).as_strided((3, 4, 5), strides).detach())
        assert y.dim_order() == seen[-1]


@torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True)
def test_a_size_that_depends_on_data():
    relu = op("relu")

    def select(x, is_kept):
        rows = x[:, is_kept]
        return relu(rows), relu(rows.transpose(0, 1))
    inputs = torch.randn(3, 6, 40), torch.arange(6) > 1
    torch.testing.assert_close(torch.compile(select, fullgraph=True)(*inputs),
                               select(*inputs), check_stride=True)


def test_permuted_inputs_of_a_kernel_from_linalg(inputs_folder, device):
    x = torch.randn(8, 3, 2, device=device).permute(2, 1, 0)
    scale = torch.randn(8, 2, device=device).T
    assert_same_gradients(op(inputs_folder / "modulate.mlir"),
                          lambda x, scale: x * scale[:, None],
                          [x.requires_grad_(), scale.requires_grad_()])


def einsum_in_linalg(first, second, result):
    """The letter f has the size 2, and any other a dynamic one."""
    loops = result + "".join(sorted(set(first + second) - set(result)))
    kinds = ['"parallel"' if d in result else '"reduction"' for d in loops]
    maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(each)})>"
            for each in (first, second, result)]
    a, b, y = ["tensor<" + "".join("2x" if d == "f" else "?x" for d in each)
               + "f32>" for each in (first, second, result)]
    dynamic = result.replace("f", "")
    sizes = "\n".join(f"%c{d} = arith.constant {first.index(d)} : index\n"
                      f"%s{d} = tensor.dim %a, %c{d} : {a}" for d in dynamic)
    return lanewise.Kernel.parse(f"""
        func.func @einsum(%a: {a}, %b: {b}) -> {y} {{
          {sizes}
          %e = tensor.empty({", ".join(f"%s{d}" for d in dynamic)}) : {y}
          %zero = arith.constant 0.0 : f32
          %z = linalg.fill ins(%zero : f32) outs(%e : {y}) -> {y}
          %y = linalg.generic {{indexing_maps = [{", ".join(maps)}],
                               iterator_types = [{", ".join(kinds)}]}}
              ins(%a, %b : {a}, {b}) outs(%z : {y}) {{
          ^bb0(%u: f32, %v: f32, %w: f32):
            %p = arith.mulf %u, %v : f32
            %q = arith.addf %p, %w : f32
            linalg.yield %q : f32
          }} -> {y}
          return %y : {y}
        }}""")


@pytest.mark.parametrize("equation", [
    "ij,ji->ij", "ij,i->ij", "ijk,jk->ij", "ijfk,ij->ijf", "ijfk,j->ijfk",
    "kij,k->ijk", "fik,f->if"])
@pytest.mark.parametrize("wanted", [slice(2), slice(1, 2)], ids=["both", "b"])
def test_gradients_of_a_kernel_from_linalg(equation, wanted, device):
    *inputs, result = equation.replace("->", ",").split(",")
    made = op(einsum_in_linalg(*inputs, result))
    for numbers in [(3, 4, 5), (1, 3, 4), (3, 1, 4), (0, 3, 4), (3, 0, 4)]:
        sizes = dict(zip("ijk", numbers), f=2)
        given = [torch.randn([sizes[d] for d in each], device=device)
                 for each in inputs]
        exact = [x.double() for x in given]
        for x in given[wanted] + exact[wanted]:
            x.requires_grad_()
        y, expected = made(*given), torch.einsum(equation, *exact)
        # Its rows are not evenly spaced.
        above = torch.randn(*y.shape[:-1], y.shape[-1] + 1,
                            device=device)[..., 1:]
        for pair in zip(
                [y, *torch.autograd.grad(y, given[wanted], above)],
                [expected,
                 *torch.autograd.grad(expected, exact[wanted], above)]):
            assert_close(*pair, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("backend", [None, "aot_eager"])
def test_a_size_that_joins_two_dimensions(backend):
    made = op(lanewise.Kernel.parse("""
        func.func @square(%x: tensor<?x?x?xf32>) -> tensor<?x?xf32> {
          %r = tensor.collapse_shape %x [[0], [1, 2]]
              : tensor<?x?x?xf32> into tensor<?x?xf32>
          %y = arith.mulf %r, %r : tensor<?x?xf32>
          return %y : tensor<?x?xf32>
        }"""))

    def call(x):
        return made(x).mean(-1)
    if backend:
        call = torch.compile(call, backend=backend, fullgraph=True,
                             dynamic=True)
    for shape in [(2, 3, 4), (2, 3, 5)]:
        assert_same_gradients(call, lambda x: x.square().mean((1, 2)),
                              [torch.randn(shape, requires_grad=True)])
    assert made(torch.ones(3, 2, 0)).shape == (3, 0)


def test_a_gradient_whose_shape_no_one_input_has():
    made = op("expr", body="sum(w + g)", per_column="w", per_row="g")
    assert_same_gradients(made, lambda w, g: (w + g).sum(-1, keepdim=True),
                          [torch.randn(shape, requires_grad=True)
                           for shape in ((8,), (3, 1))])


def test_a_kernel_with_run_time_digits_in_a_graph():
    made = op(lanewise.Kernel.parse("""
        lw.kernel @scale(input "x" : f32 shape [n1, n0, width],
                         input "w" : f32 row_map [n0] shape [n1, width],
                         output "y" : f32 shape [n1, n0, width]) {
          %0 = lw.load "x" : f32
          %1 = lw.load "w" : f32
          %2 = arith.mulf %0, %1 : f32
          lw.store %2, "y" : f32
        }"""))
    compiled = torch.compile(lambda x, w: made(x, w), backend="aot_eager",
                             fullgraph=True, dynamic=True)
    for shape in [(2, 3, 8), (4, 5, 6)]:
        assert_same_gradients(
            compiled, lambda x, w: x * w[:, None],
            [torch.randn(sizes, requires_grad=True)
             for sizes in (shape, shape[::2])])


def test_a_reshape_that_no_strides_can_follow_is_copied():
    made = op(lanewise.Kernel.parse("""
        lw.kernel @sums(input "x" : f32 shape [2, 3, 4],
                        output "y" : f32 shape [2, 3, 4])
            attributes {width = 12 : i64} {
          %0 = lw.load "x" : f32
          %1 = arith.addf %0, %0 : f32
          lw.store %1, "y" : f32
        }"""))
    x = torch.randn(2, 4, 3).transpose(1, 2)
    y, sizes = allocated_by(lambda: made(x))
    assert torch.equal(y, x + x) and sizes == [x.nbytes, y.nbytes]


@pytest.mark.parametrize("shapes", [[(2, 5, 8), (10, 8)], [(3, 8), (2, 8)],
                                    [(3, 8), (3, 4)], [(2, 3, 8), (3, 2, 8)]])
def test_shapes_that_do_not_broadcast(shapes):
    with pytest.raises(lanewise.Error, match="'b' has shape .* 'a'"):
        op(lanewise.trace(product))(*map(torch.ones, shapes))


@pytest.mark.parametrize("keys, given, wanted", [
    ({}, (10, 8), [2, 5, 8]), ({}, (2, 5, 4), [2, 5, 8]),
    ({"per_row": "b"}, (3, 5), [2, 5, 1])])
def test_an_error_names_a_shape_that_fits(keys, given, wanted):
    made, a = op(lanewise.trace(product, **keys)), torch.ones(2, 5, 8)
    with pytest.raises(lanewise.Error) as caught:
        made(a, torch.ones(given))
    assert f"must be {wanted}" in str(caught.value)
    assert torch.equal(made(a, torch.ones(wanted)), a)


@pytest.mark.parametrize("shape", [(2, 3, 8), (2, 1, 8), (3, 8), (8,), ()])
@pytest.mark.parametrize("order", [1, -1])
def test_experts_broadcast_from_the_last_dimension(shape, order, device):
    counts = torch.full((2,), 6, dtype=torch.int32, device=device)
    inputs = [torch.randn(each, device=device, requires_grad=True)
              for each in ((2, 2, 3, 8), shape)][::order]
    exact = [x.detach().double().requires_grad_() for x in inputs]
    y, expected = op(product, experts=True)(*inputs, counts), product(*exact)
    above = torch.randn_like(y)
    for pair in zip([y, *torch.autograd.grad(y, inputs, above)],
                    [expected, *torch.autograd.grad(expected, exact, above)]):
        assert_close(*pair, rtol=1e-4, atol=1e-4)


def test_a_promise_of_alignment_and_other_strides(device):
    x = torch.randn(16, 8, device=device).T
    assert torch.equal(op("relu", aligned=True)(x), x.relu())


def test_sizes_and_scalars_reach_no_python(monkeypatch):
    """So nothing is planned, cached or compiled for them there."""
    made = op("dropout", name="counted")
    made(torch.ones(2, 8), seed=0)
    monkeypatch.setattr(made, "_sort", None)
    for step in range(1, 50):
        x = torch.ones(step, 8)
        y = made(x, seed=2**64 - step, p=step / 64)
        assert_close(y, (y != 0) / (1 - step / 64), rtol=1e-5)
