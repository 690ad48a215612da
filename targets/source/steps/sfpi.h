using namespace sfpi;

sfpi_inline vInt bits_of(vFloat x) { return reinterpret<vInt>(x); }
sfpi_inline vFloat from_bits(vInt x) { return reinterpret<vFloat>(x); }
sfpi_inline vFloat argument(vFloat x) { return x; }
sfpi_inline vFloat result(vFloat x) { return x; }
sfpi_inline vFloat exactly(unsigned bits) {
  return bits == 0 ? vFloat(vConst0) : from_bits(vInt(int(bits)));
}
// The compiler may round a * b + c twice.
sfpi_inline vFloat multiply_add(vFloat a, vFloat b, vFloat c) {
  return __builtin_rvtt_sfpmad(a.get(), b.get(), c.get(), 0);
}
sfpi_inline vFloat magnitude(vFloat x) { return setsgn(x, 0); }
sfpi_inline vFloat with_sign(vFloat x, vFloat sign) { return setsgn(x, sign); }
sfpi_inline vFloat round_away(vFloat x) {
  return reinterpret<vFloat>(float_to_fp16b(x, 0));
}
sfpi_inline vFloat truncate_to_bf16(vFloat x) {
  return from_bits(bits_of(x) & vInt(int(0xffff0000u)));
}
sfpi_inline vFloat look_up(vFloat x, unsigned a, unsigned b, unsigned c) {
  return lut(x, vUInt(a), vUInt(b), vUInt(c));
}
sfpi_inline vFloat look_up(vFloat x, unsigned a, unsigned b, unsigned c,
                           unsigned d, unsigned e, unsigned f) {
  return lut2_sign(x, vUInt(a), vUInt(b), vUInt(c), vUInt(d), vUInt(e),
                   vUInt(f));
}

// A boolean is true where it is negative.
sfpi_inline vInt flag(bool holds) { return vInt(holds ? -1 : 0); }
sfpi_inline vInt invert(vInt holds) { return ~holds; }
sfpi_inline vInt is_negative(vInt x) { return x; }
sfpi_inline vInt is_nonzero(vInt x) { return x | (bits_of(vConst0) - x); }
sfpi_inline vInt choose_bits(vInt holds, vInt a, vInt b) {
  v_if(holds < 0) { b = a; }
  v_endif;
  return b;
}
sfpi_inline vFloat choose(vInt holds, vFloat a, vFloat b) {
  v_if(holds < 0) { b = a; }
  v_endif;
  return b;
}

// In the order of sign and magnitude. SFPI 6 miscompiles vec_min_max of a value
// that is a constant, or is used again.
sfpi_inline vInt precedes(vFloat a, vFloat b) {
  vInt holds = (bits_of(a) - bits_of(b)) ^ bits_of(a);
  return choose_bits(bits_of(a) ^ bits_of(b), bits_of(a), holds);
}
sfpi_inline vFloat ordered_min(vFloat a, vFloat b) {
  return choose(precedes(a, b), a, b);
}
sfpi_inline vFloat ordered_max(vFloat a, vFloat b) {
  return choose(precedes(a, b), b, a);
}

sfpi_inline vInt shift_left(vInt x, int by) { return shft(vUInt(x), by); }
sfpi_inline vInt shift_right(vInt x, int by) { return shft(vUInt(x), -by); }
sfpi_inline vInt shift_right_signed(vInt x, int by) {
  return choose_bits(x, ~shift_right(~x, by), shift_right(x, by));
}
