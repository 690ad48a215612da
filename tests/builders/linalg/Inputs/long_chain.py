"""Prints three runs of 150 ops, with something that parts them in between."""

WIDE, NARROW = "tensor<8xf32>", "tensor<8xf8E4M3FN>"
run = [f"math.tanh {{}} : {WIDE}"] * 150
steps = [*run, f"math.tan {{}} : {WIDE}",
         *run, f"arith.truncf {{}} : {WIDE} to {NARROW}",
         f"arith.extf {{}} : {NARROW} to {WIDE}", *run]
print(f"func.func @chain(%0: {WIDE}) -> {WIDE} {{")
for place, step in enumerate(steps):
    print(f"%{place + 1} = " + step.format(f"%{place}"))
print(f"return %{len(steps)} : {WIDE} }}")
