// The empty asm hides a value from the optimizer, and costs no instruction.
__device__ inline Real hide(Real x) {
  __asm__("" : "+v"(x.bits));
  return x;
}
__device__ inline Real operator+(Real a, Real b) {
  return hide(a.number() + b.number());
}
__device__ inline Real operator-(Real a, Real b) {
  return hide(a.number() - b.number());
}
__device__ inline Real operator*(Real a, Real b) {
  return hide(a.number() * b.number());
}
__device__ inline Real multiply_add(Real a, Real b, Real c) {
  return hide(__builtin_fmaf(a.number(), b.number(), c.number()));
}
// Adding -0 quiets a signalling NaN, which the instructions would not pass
// over.
__device__ inline float quiet(Real x) {
  return (x + hide(from_bits(0x80000000u))).number();
}
__device__ inline Real min_number(Real a, Real b) {
  return hide(__builtin_fminf(quiet(a), quiet(b)));
}
__device__ inline Real max_number(Real a, Real b) {
  return hide(__builtin_fmaxf(quiet(a), quiet(b)));
}
__device__ inline Real native_exp2(Real x) {
  return hide(__builtin_amdgcn_exp2f(x.number()));
}
__device__ inline Real native_rcp(Real x) {
  return hide(__builtin_amdgcn_rcpf(x.number()));
}
__device__ inline Real native_sqrt(Real x) {
  return hide(__builtin_amdgcn_sqrtf(x.number()));
}
__device__ inline bool ordered(Real a, Real b) {
  return (a.bits & 0x7fffffffu) <= 0x7f800000u &&
         (b.bits & 0x7fffffffu) <= 0x7f800000u;
}
__device__ inline bool less(Real a, Real b) {
  return ordered(a, b) && a.number() < b.number();
}
__device__ inline bool at_most(Real a, Real b) {
  return ordered(a, b) && a.number() <= b.number();
}
__device__ inline bool equal(Real a, Real b) {
  return ordered(a, b) && a.number() == b.number();
}
