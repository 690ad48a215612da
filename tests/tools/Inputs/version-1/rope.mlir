module attributes {lw.version = 1 : i32} {
  lw.kernel @rope(
      in_place "qk" : bf16 adjacent heads ["q" 64 at 0, "k" 64 at 0],
      input "table" : f32 type_follows_target halves by table,
      input "positions" : i64 by position) attributes {width = 32 : i64} {
    %0 = lw.load "qk" : f32
    %1 = lw.load "table" : f32
    %2 = arith.mulf %0, %1 : f32
    %3 = lw.load "qk"[1] : f32
    %4 = lw.load "table"[1] : f32
    %5 = arith.mulf %3, %4 : f32
    %6 = arith.subf %2, %5 : f32
    %7 = arith.mulf %0, %4 : f32
    %8 = arith.mulf %3, %1 : f32
    %9 = arith.addf %7, %8 : f32
    lw.store %6, "qk" : f32
    lw.store %9, "qk"[1] : f32
  }
}
