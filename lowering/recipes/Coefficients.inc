// Printed by Coefficients.sollya: change that script, not this file.
// Each polynomial starts with its constant term.

/// (e^x - 1 - x) / x^2 on [-0.35, 0.35].
/// The fit's relative error is below 2^-22.
inline constexpr std::array expTail = {
    float(0x1p-1),
    float(0x1.5554d8p-3),
    float(0x1.555568p-5),
    float(0x1.12107ap-7),
    float(0x1.6cb33p-10),
};

/// (2^x - 1) / x on [-0.5, 0.5].
/// The fit's relative error is below 2^-21.
inline constexpr std::array powerOfTwoTail = {
    float(0x1.62e42ep-1),
    float(0x1.ebfa4ep-3),
    float(0x1.c6b31ap-5),
    float(0x1.3cbe7p-7),
    float(0x1.5d443p-10),
};

/// (log(1 + x) - x) / x^2 on [-0.293, 0.415].
/// The fit's relative error is below 2^-23.
inline constexpr std::array logTail = {
    float(-0x1.fffffep-2),
    float(0x1.55555p-2),
    float(-0x1.000232p-2),
    float(0x1.99a24ep-3),
    float(-0x1.547e72p-3),
    float(0x1.22b73cp-3),
    float(-0x1.0ccdp-3),
    float(0x1.05dfe4p-3),
    float(-0x1.3de33p-4),
};

/// (log(1 + x) - x) / x^2 on [0, 1].
/// The fit's relative error is below 2^-26.
inline constexpr std::array unitLogTail = {
    float(-0x1p-1),
    float(0x1.55552ap-2),
    float(-0x1.fff212p-3),
    float(0x1.98cffep-3),
    float(-0x1.4f996ap-3),
    float(0x1.0c1192p-3),
    float(-0x1.79ee5p-4),
    float(0x1.9a941ep-5),
    float(-0x1.203f72p-6),
    float(0x1.7a99b8p-9),
};

/// log(1 + x) / x on [0, 1].
/// The fit's relative error is below 2^-14.
inline constexpr std::array narrowUnitLog = {
    float(0x1.fff89p-1),
    float(-0x1.fce7aep-2),
    float(0x1.39a6b6p-2),
    float(-0x1.426894p-3),
    float(0x1.52b682p-5),
};

/// (tanh(x) - x) / x^3 in x^2, for x on [0, 0.625].
/// The fit's relative error is below 2^-22.
inline constexpr std::array tanhTail = {
    float(-0x1.555552p-2),
    float(0x1.110e04p-3),
    float(-0x1.b92222p-5),
    float(0x1.57eddap-6),
    float(-0x1.8f2868p-8),
};

/// d tanh(x) / x in d = x^2 + 2.5, for x on [0, 4.375].
/// The fit's relative error is below 2^-12.
inline constexpr std::array sfpuTanh = {
    float(0x1.075264p1),
    float(0x1.7a72ap-3),
    float(-0x1.a84664p-9),
    float(0x1.4f69ap-15),
};

/// d tanh(x) / x in d = x^2 + 2.5625, for x on [0, 3.875].
/// The fit's relative error is below 2^-10.
inline constexpr std::array roughTanh = {
    float(0x1.12c62ep1),
    float(0x1.537832p-3),
    float(-0x1.be9f22p-10),
};

/// 2^x on [-0.5, 0.5].
/// The fit's relative error is below 2^-9.
inline constexpr std::array roughPowerOfTwo = {
    float(0x1.001d0ap0),
    float(0x1.682a56p-1),
    float(0x1.e84d8ap-3),
};

/// (e^x - 1 - x) / x^2 on [-0.35, 0.35].
/// The fit's relative error is below 2^-12.
inline constexpr std::array narrowExpTail = {
    float(0x1.0000aep-1),
    float(0x1.56e724p-3),
    float(0x1.55b0bap-5),
};

/// (e^x - 1) / x on [-6.25, 0], bent at the far end.
/// The fit's relative error is below 2^-9.
inline constexpr std::array roughNegativeExpm1 = {
    float(0x1.ff484ep-1),
    float(0x1.f31802p-2),
    float(0x1.291f2cp-3),
    float(0x1.b0bec6p-6),
    float(0x1.5c2c7p-9),
    float(0x1.d438a4p-14),
};

/// (e^x - 1) / x on [-7, 0].
/// The fit's relative error is below 2^-11.
inline constexpr std::array negativeExpm1 = {
    float(0x1.ffc8cp-1),
    float(0x1.fb301p-2),
    float(0x1.414cd6p-3),
    float(0x1.108352p-5),
    float(0x1.282f4ep-8),
    float(0x1.6f8b5cp-12),
    float(0x1.87a04ep-17),
};

/// log(1 + x) / x on [0, 1].
/// The fit's relative error is below 2^-11.
inline constexpr std::array sfpuUnitLog = {
    float(0x1p0),
    float(-0x1.f572dep-2),
    float(0x1.0af342p-2),
    float(-0x1.403de8p-4),
};

/// erf(x) / x in x^2, for x on [0, 1].
/// The fit's relative error is below 2^-24.
inline constexpr std::array smallErf = {
    float(0x1.20dd74p0),
    float(-0x1.81266p-2),
    float(0x1.ce077cp-4),
    float(-0x1.b5937p-6),
    float(0x1.420828p-8),
    float(-0x1.268bc2p-11),
};

/// erfc(x) e^(x^2) / (1 - q) in q = x / (x + sqrt(2)), for x on [0, 9.4].
/// The fit's relative error is below 2^-25.
inline constexpr std::array scaledErfc = {
    float(0x1p0),
    float(-0x1.310834p-1),
    float(-0x1.889d6p-3),
    float(0x1.68026ap-4),
    float(0x1.4e1c24p-4),
    float(0x1.49757p-3),
    float(-0x1.6bc88p-2),
    float(0x1.327f9ap-1),
    float(-0x1.5cb87cp-1),
    float(0x1.726c48p-2),
    float(-0x1.162ac8p-4),
};

/// log2 of the normal distribution at -x, on [0, 13.25].
/// The fit's absolute error is below 2^-14.
inline constexpr std::array gpuLogPhi = {
    float(-0x1.0002p0),
    float(-0x1.26a692p0),
    float(-0x1.d5cdaep-2),
    float(-0x1.ba06aep-5),
    float(0x1.1c0cc6p-7),
    float(-0x1.0bc74ep-10),
    float(0x1.5f4464p-14),
    float(-0x1.2c447cp-18),
    float(0x1.2abf28p-23),
    float(-0x1.055c8p-29),
};

/// log2 of the normal distribution at -x, on [0, 12.78].
/// The fit's absolute error is below 2^-10.
inline constexpr std::array sfpuLogPhi = {
    float(-0x1.ffcp-1),
    float(-0x1.25ed9ap0),
    float(-0x1.deb8dep-2),
    float(-0x1.7f422ep-5),
    float(0x1.878p-8),
    float(-0x1.f4eacp-12),
    float(0x1.64p-16),
    float(-0x1.aap-22),
};

/// 512 log2 of the normal distribution at t / k.
/// The fit's absolute error is below 2^1.
inline constexpr std::array monicLogPhi6 = {
    float(0x1.dc5324p7),
    float(0x1.90dd56p10),
    float(-0x1.dc5eap10),
    float(0x1.908p8),
    float(0x1.b64p6),
    float(0x1.05p4),
};

/// 2048 log2 of the normal distribution at t / k.
/// The fit's absolute error is below 2^2.
inline constexpr std::array monicLogPhi7 = {
    float(0x1.f2401ap9),
    float(0x1.9b8b6ap12),
    float(-0x1.d6ef5cp12),
    float(0x1.03p11),
    float(0x1.6cp9),
    float(0x1.3f8p7),
    float(0x1.378p4),
};

/// 2048 log2 of GELU's slope at t / k, less its root.
/// The fit's absolute error is below 2^2.
inline constexpr std::array monicGeluSlope = {
    float(0x1.cbc46ep10),
    float(0x1.0a9eeep11),
    float(-0x1.277254p13),
    float(0x1.648p10),
    float(0x1.25cp9),
    float(0x1.1d8p7),
    float(0x1.29cp4),
};

/// sin(x) / x in x^2, for x on [0, 1.58].
/// The fit's relative error is below 2^-27.
inline constexpr std::array sine = {
    float(0x1p0),
    float(-0x1.55554cp-3),
    float(0x1.110ecp-7),
    float(-0x1.9f6e28p-13),
    float(0x1.5da306p-19),
};

/// sin(x) / x in x^2, for x on [0, 1.58].
/// The fit's relative error is below 2^-13.
inline constexpr std::array narrowSine = {
    float(0x1.fff162p-1),
    float(-0x1.53daf2p-3),
    float(0x1.f1cp-8),
};

/// 2^x on [-0.5, 0.5].
/// The fit's relative error is below 2^-13.
inline constexpr std::array cubicPowerOfTwo = {
    float(0x1.fff692p-1),
    float(0x1.62f31ap-1),
    float(0x1.f0de26p-3),
    float(0x1.c3f798p-5),
};

/// 1 / sqrt(x) on [0.75, 0.84375].
/// The fit's relative error is below 2^-15.
inline constexpr std::array inverseRoot = {
    float(0x1.0d19f2p1),
    float(-0x1.c2cc1cp0),
    float(0x1.5388acp-1),
};

/// 1 / sqrt(x) on [0.75, 0.84375].
/// The fit's relative error is below 2^-10.
inline constexpr std::array roughInverseRoot = {
    float(0x1.ae91eap0),
    float(-0x1.686c68p-1),
};

/// log(1 + x) / x on [-0.293, 0.415].
/// The fit's relative error is below 2^-14.
inline constexpr std::array narrowLog = {
    float(0x1.fffb86p-1),
    float(-0x1.ff6fdep-2),
    float(0x1.587c92p-2),
    float(-0x1.157372p-2),
    float(0x1.693b76p-3),
};

/// (log2(1 + x) - x) / (x (x - 1)) on [0, 1].
/// The fit's absolute error is below 2^-8.
inline constexpr std::array roughLogBend = {
    float(-0x1.c3b544p-2),
    float(0x1.f03f86p-3),
    float(-0x1.4a3982p-4),
};

/// (log2(1 + x) - x) / (x (x - 1)) on [0, 1].
/// The fit's absolute error is below 2^-11.
inline constexpr std::array logBend = {
    float(-0x1.c51698p-2),
    float(0x1.14471p-2),
    float(-0x1.33fa5p-3),
    float(0x1.6c983ap-5),
};

/// erf(x) / x in x^2, for x on [0, 2.875].
/// The fit's relative error is below 2^-13.
inline constexpr std::array gpuErf = {
    float(0x1.20d83ap0),
    float(-0x1.80002ep-2),
    float(0x1.c2ae4p-4),
    float(-0x1.89c48p-6),
    float(0x1.e82042p-9),
    float(-0x1.8e7332p-12),
    float(0x1.7a042ep-16),
    float(-0x1.38637cp-21),
};

/// erf(x / 2) / x in x^2, for x on [0, 5].
/// The fit's relative error is below 2^-10.
inline constexpr std::array sfpuErf = {
    float(0x1.20b8f6p-1),
    float(-0x1.7b162ep-5),
    float(0x1.a001f8p-9),
    float(-0x1.2bbf28p-13),
    float(0x1.eb104cp-19),
    float(-0x1.543882p-25),
};

/// log2 of GELU's slope at -x, less its root.
/// The fit's absolute error is below 2^-12.
inline constexpr std::array gpuGeluSlope = {
    float(-0x1.2d57dp-1),
    float(-0x1.85937ep-2),
    float(-0x1.23223p-1),
    float(-0x1.78a678p-5),
    float(0x1.43c628p-7),
    float(-0x1.7dcf6cp-10),
    float(0x1.29ad44p-13),
    float(-0x1.23313p-17),
    float(0x1.425f5ep-22),
    float(-0x1.335c66p-28),
};
