// Every name here also means something in a launcher.
lw.kernel @launch(input "stream" : f32, output "rows" : bf16) {
  %0 = lw.load "stream" : f32
  %1 = lw.scalar "plan" max 0.1 : f32
  %2 = lw.scalar "size" min -2.0 max 5.0 : i32
  %3 = arith.sitofp %2 : i32 to f32
  %4 = math.fma %0, %1, %3 : f32
  lw.store %4, "rows" : f32
}
