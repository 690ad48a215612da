// RUN: lanewise-opt %s --lw-set-target=chip=wormhole | FileCheck %s -DCHIP=wormhole -DTABLE=bf16
// RUN: lanewise-opt %s --lw-set-target=chip=gfx942 | FileCheck %s -DCHIP=gfx942 -DTABLE=f32
// RUN: not lanewise-opt %s --lw-set-target=chip=z80 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: unknown target 'z80'; valid choices: gfx900, gfx906

// CHECK: lw.target = #lw.target<"[[CHIP]]">
// CHECK: input "table" : [[TABLE]] by table,
// CHECK: lw.scalars = {gain = f32}
lw.kernel @k(
    input "table" : f32 type_follows_target by table,
    input "positions" : i64 by position,
    output "y" : bf16) {
  %0 = lw.scalar "gain" : f32
  lw.store %0, "y" : f32
}
