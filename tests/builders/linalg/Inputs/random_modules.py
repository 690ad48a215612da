"""Outlines random linalg, and holds it to what upstream's lowering computes.

Usage: random_modules.py FIRST_SEED SEEDS RUNNER...
A size that 5 or 7 divides may be dynamic.
"""
import math
import random
import struct
import sys

from against_upstream import assert_close, execute, make_main, run


class Function:
    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.is_dynamic = self.draw.random() < 0.6
        self.inputs, self.lines, self.made = [], [], {}
        sizes = (1, 2, 2, 3, 4, 6, 8) + (5, 7, 10) * (1 + self.is_dynamic)
        self.shape = tuple(self.draw.choice(sizes)
                           for _ in range(self.draw.randint(1, 4)))
        self.result = self.binary(self.shape, 3)

    def dims(self, shape):
        return ["?" if self.is_dynamic and (size % 5 == 0 or size % 7 == 0)
                else str(size) for size in shape]

    def type(self, shape):
        return f"tensor<{''.join(dim + 'x' for dim in self.dims(shape))}f32>"

    def define(self, op):
        self.lines.append(f"%v{len(self.lines)} = {op}")
        return f"%v{len(self.lines) - 1}"

    def sizes(self, shape):
        return [self.define(f"arith.constant {size} : index") if dim == "?"
                else dim for size, dim in zip(shape, self.dims(shape))]

    def typed(self, value, shape):
        return f"{value} : {self.type(shape)}"

    def blank(self, shape):
        sizes = ", ".join(size for size in self.sizes(shape) if size[0] == "%")
        return self.define(f"tensor.empty({sizes}) : {self.type(shape)}")

    def argument(self, shape, _=0):
        self.inputs.append((self.type(shape), shape, b"".join(
            struct.pack("<f", self.draw.randint(-9, 9))
            for _ in range(math.prod(shape)))))
        return f"%a{len(self.inputs) - 1}"

    def binary(self, shape, depth):
        a, b = self.any(shape, depth), self.any(shape, depth)
        return self.define(f"linalg.sub ins({a}, {b} : {self.type(shape)}, "
                           f"{self.type(shape)}) outs({self.typed(a, shape)}) "
                           f"-> {self.type(shape)}")

    def named(self, op, source, shape, init, ending):
        return self.define(f"linalg.{op} ins({source}) "
                           f"outs({self.typed(init, shape)}) {ending}")

    def broadcast(self, shape, depth):
        added = [dim for dim in range(len(shape)) if self.draw.random() < 0.4]
        small = tuple(n for dim, n in enumerate(shape) if dim not in added)
        source = self.typed(self.any(small, depth), small)
        return self.named("broadcast", source, shape, self.blank(shape),
                          f"dimensions = {added}")

    def transpose(self, shape, depth):
        moved = len(shape) - (self.draw.random() < 0.7)
        order = self.draw.sample(range(moved), moved) \
            + [*range(moved, len(shape))]
        other = tuple(shape[order.index(dim)] for dim in range(len(shape)))
        source = self.typed(self.any(other, depth), other)
        return self.named("transpose", source, shape, self.blank(shape),
                          f"permutation = {order}")

    def reduce(self, shape, depth):
        rows = shape[:-1]
        source = self.typed(self.any(shape, depth), shape)
        total = self.named("reduce { arith.addf }", source, rows,
                           self.any(rows, 0), f"dimensions = [{len(rows)}]")
        return self.named("broadcast", self.typed(total, rows), shape,
                          self.blank(shape), f"dimensions = [{len(rows)}]")

    def reshape(self, shape, depth):
        dim = self.draw.randrange(len(shape))
        joins = dim + 1 < len(shape) and self.draw.random() < 0.5
        factor = math.gcd(shape[dim], self.draw.choice((2, 3, 5)))
        middle = (shape[dim] * shape[dim + 1],) if joins \
            else (shape[dim] // factor, factor)
        other = shape[:dim] + middle + shape[dim + 1 + joins:]
        groups = [[dim, dim + 1] if n == dim else [n + (n > dim)]
                  for n in range(min(len(shape), len(other)))]
        source = self.any(other, depth)
        sizes = f"output_shape [{', '.join(self.sizes(shape))}]" * joins
        return self.define(
            f"tensor.{'expand' if joins else 'collapse'}_shape {source} "
            f"{groups} {sizes} : {self.type(other)} into {self.type(shape)}")

    def half(self, shape, depth):
        if "?" in self.dims(shape):
            return self.binary(shape, depth)
        wide, rest = (*shape[:-1], 2 * shape[-1]), len(shape) - 1
        step, part = self.draw.randint(1, 2), self.draw.randint(0, 1)
        offset = part * (shape[-1] if step == 1 else 1)
        return self.define(
            f"tensor.extract_slice {self.any(wide, depth)}"
            f"{[0] * rest + [offset]} {[*shape]} {[1] * rest + [step]} : "
            f"{self.type(wide)} to {self.type(shape)}")

    def concat(self, shape, depth):
        if shape[-1] % 2:
            return self.binary(shape, depth)
        piece = (*shape[:-1], shape[-1] // 2)
        a, b = self.any(piece, depth), self.any(piece, depth)
        return self.define(
            f"tensor.concat dim({len(shape) - 1}) {a}, {b} : "
            f"({self.type(piece)}, {self.type(piece)}) -> {self.type(shape)}")

    def any(self, shape, depth):
        made = self.made.setdefault(shape, [])
        if made and self.draw.random() < 0.3:
            return self.draw.choice(made)
        make = self.argument if depth == 0 or not shape else self.draw.choice((
            self.binary, self.broadcast, self.broadcast, self.transpose,
            self.transpose, self.reshape, self.reduce, self.half, self.concat))
        made.append(make(shape, depth - 1))
        return made[-1]

    def text(self, name):
        arguments = ", ".join(f"%a{n}: {each[0]}"
                              for n, each in enumerate(self.inputs))
        return "\n".join([
            f"func.func @{name}({arguments}) -> {self.type(self.shape)} {{",
            *self.lines, f"return {self.typed(self.result, self.shape)}",
            "}\n"])


def main(first, count, *runner):
    calls = 0
    for seed in range(int(first), int(first) + int(count)):
        function = Function(seed)
        module = function.text("f") + make_main(
            "f", function.inputs, [function.type(function.shape)])
        outlined = run("lanewise-opt", "--lw-outline", given=module)
        calls += outlined.count("lw.call")
        lowered = run("lanewise-opt", "--lanewise-cpu", given=outlined)
        assert_close(execute(lowered, runner), execute(module, runner),
                     f"seed {seed}")
    assert calls >= int(count), "too little was outlined"


if __name__ == "__main__":
    main(*sys.argv[1:])
