__device__ inline Real argument(float x) { return hide(x); }
__device__ inline float result(Real x) { return hide(x).number(); }
__device__ inline Real exactly(unsigned bits) { return hide(from_bits(bits)); }
__device__ inline bool flag(bool holds) { return holds; }
__device__ inline bool invert(bool holds) { return !holds; }
__device__ inline bool is_negative(unsigned x) { return x >> 31; }
__device__ inline bool is_nonzero(unsigned x) { return x != 0; }
__device__ inline bool differ(Real a, Real b) {
  return ordered(a, b) && !equal(a, b);
}
__device__ inline unsigned choose_bits(bool holds, unsigned a, unsigned b) {
  return holds ? a : b;
}
__device__ inline Real choose(bool holds, Real a, Real b) {
  return hide(from_bits(holds ? a.bits : b.bits));
}
__device__ inline Real minimum(Real a, Real b) {
  return choose(ordered(a, b), min_number(a, b), exactly(0x7fc00000u));
}
__device__ inline Real maximum(Real a, Real b) {
  return choose(ordered(a, b), max_number(a, b), exactly(0x7fc00000u));
}
__device__ inline Real operator-(Real x) {
  return from_bits(x.bits ^ 0x80000000u);
}
__device__ inline Real magnitude(Real x) {
  return from_bits(x.bits & 0x7fffffffu);
}
__device__ inline Real with_sign(Real x, Real sign) {
  return from_bits(magnitude(x).bits | (sign.bits & 0x80000000u));
}
__device__ inline Real truncate_to_bf16(Real x) {
  return from_bits(x.bits & 0xffff0000u);
}
__device__ inline Real round_to_bf16(Real x) {
  Real sum = from_bits(x.bits + 0x7fffu + (x.bits >> 16 & 1));
  return choose(ordered(x, x), truncate_to_bf16(sum), exactly(0x7fc00000u));
}
__device__ inline Real to_float(unsigned x) { return hide(float(int(x))); }
__device__ inline unsigned to_int(Real x) { return int(x.number()); }
__device__ inline unsigned shift_left(unsigned x, int by) { return x << by; }
__device__ inline unsigned shift_right(unsigned x, int by) { return x >> by; }
__device__ inline unsigned shift_right_signed(unsigned x, int by) {
  return int(x) >> by;
}
