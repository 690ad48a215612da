// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{which no view has}}
lw.kernel @copy(input "x" : bf16, output "y" : bf16) attributes {
    sfpu.tiling = #sfpu.tiling<mode = bf16, columns = 32
        in [<view = "z", column = 0>] out [<view = "y", column = 0>]>} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// expected-error @below {{has 0 places for part 0 of 'x'}}
lw.kernel @copy(input "x" : bf16, output "y" : bf16) attributes {
    sfpu.tiling = #sfpu.tiling<mode = bf16, columns = 32
        out [<view = "y", column = 0>]>} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// expected-error @below {{needs Dst in fp32}}
lw.kernel @copy(input "x" : f32, output "y" : bf16) attributes {
    sfpu.tiling = #sfpu.tiling<mode = bf16, columns = 32
        in [<view = "x", column = 0>] out [<view = "y", column = 0>]>} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// expected-error @below {{need 17 tiles at once}}
lw.kernel @copy(input "x" : bf16, output "y" : bf16) attributes {
    sfpu.tiling = #sfpu.tiling<mode = bf16, columns = 32
        in [<view = "x", column = 512>] out [<view = "y", column = 0>]>} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// expected-error @below {{which has no heads}}
lw.kernel @copy(input "x" : bf16, output "y" : bf16) attributes {
    sfpu.tiling = #sfpu.tiling<mode = bf16, columns = 32
        in [<view = "x", column = 0, whole_tiles = true>] out [<view = "y", column = 0>]>} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// expected-error @below {{can negate only an input}}
lw.kernel @copy(input "x" : bf16, output "y" : bf16) attributes {
    sfpu.tiling = #sfpu.tiling<mode = bf16, columns = 32
        in [<view = "x", column = 0>] out [<view = "y", column = 0, negated = true>]>} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// expected-error @below {{must go by rows}}
lw.kernel @copy(input "x" : bf16, output "y" : bf16) attributes {
    sfpu.tiling = #sfpu.tiling<mode = bf16, columns = 32
        in [<view = "x", column = 16>] out [<view = "y", column = 0>]>} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}

// -----

// expected-error @below {{puts 'x' over another input}}
lw.kernel @overlap(input "x" : bf16 halves, output "y" : bf16) attributes {
    sfpu.tiling = #sfpu.tiling<mode = bf16, columns = 32
        in [<view = "x", column = 0>, <view = "x", part = 1, column = 0>]
        out [<view = "y", column = 0>]>} {
  %x = lw.load "x" : f32
  lw.store %x, "y" : f32
}
