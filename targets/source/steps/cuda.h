// PTX with an explicit rounding is never contracted, flushed or approximated.
__device__ inline Real hide(Real x) {
  unsigned y;
  asm("mov.b32 %0, %1;" : "=r"(y) : "r"(x.bits));
  return from_bits(y);
}
__device__ inline Real operator+(Real a, Real b) {
  unsigned y;
  asm("add.rn.f32 %0, %1, %2;" : "=r"(y) : "r"(a.bits), "r"(b.bits));
  return from_bits(y);
}
__device__ inline Real operator-(Real a, Real b) {
  unsigned y;
  asm("sub.rn.f32 %0, %1, %2;" : "=r"(y) : "r"(a.bits), "r"(b.bits));
  return from_bits(y);
}
__device__ inline Real operator*(Real a, Real b) {
  unsigned y;
  asm("mul.rn.f32 %0, %1, %2;" : "=r"(y) : "r"(a.bits), "r"(b.bits));
  return from_bits(y);
}
__device__ inline Real multiply_add(Real a, Real b, Real c) {
  unsigned y;
  asm("fma.rn.f32 %0, %1, %2, %3;"
      : "=r"(y)
      : "r"(a.bits), "r"(b.bits), "r"(c.bits));
  return from_bits(y);
}
__device__ inline Real min_number(Real a, Real b) {
  unsigned y;
  asm("min.f32 %0, %1, %2;" : "=r"(y) : "r"(a.bits), "r"(b.bits));
  return from_bits(y);
}
__device__ inline Real max_number(Real a, Real b) {
  unsigned y;
  asm("max.f32 %0, %1, %2;" : "=r"(y) : "r"(a.bits), "r"(b.bits));
  return from_bits(y);
}
__device__ inline Real native_exp2(Real x) {
  unsigned y;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=r"(y) : "r"(x.bits));
  return from_bits(y);
}
__device__ inline Real native_rcp(Real x) {
  unsigned y;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=r"(y) : "r"(x.bits));
  return from_bits(y);
}
__device__ inline Real native_sqrt(Real x) {
  unsigned y;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=r"(y) : "r"(x.bits));
  return from_bits(y);
}
__device__ inline bool ordered(Real a, Real b) {
  unsigned y;
  asm("set.num.u32.f32 %0, %1, %2;" : "=r"(y) : "r"(a.bits), "r"(b.bits));
  return y != 0;
}
__device__ inline bool less(Real a, Real b) {
  unsigned y;
  asm("set.lt.u32.f32 %0, %1, %2;" : "=r"(y) : "r"(a.bits), "r"(b.bits));
  return y != 0;
}
__device__ inline bool at_most(Real a, Real b) {
  unsigned y;
  asm("set.le.u32.f32 %0, %1, %2;" : "=r"(y) : "r"(a.bits), "r"(b.bits));
  return y != 0;
}
__device__ inline bool equal(Real a, Real b) {
  unsigned y;
  asm("set.eq.u32.f32 %0, %1, %2;" : "=r"(y) : "r"(a.bits), "r"(b.bits));
  return y != 0;
}
