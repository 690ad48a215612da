// The fused kernels pass `check`, and `check` notices when one is wrong.

#include "tests/TestKernels.h"

using namespace lanewise;

namespace {
using Case = std::tuple<const char *, const char *>;
class FusedKernels : public testing::TestWithParam<Case> {};
} // namespace

static Result<CheckReport> check(const std::string &words, const char *target) {
  LW_ASSIGN(Kernel kernel, kernelFrom(words));
  return checkKernel(kernel, target, {.samples = 1 << 15});
}

TEST_P(FusedKernels, PassCheck) {
  auto [words, target] = GetParam();
  EXPECT_THAT(check(words, target), PassesCheck()) << words << " on " << target;
}

// clang-format off
static const char *const onThreads[] = {
    "silu_and_mul quant=group",
    "silu_and_mul quant=row out_dtype=int8",
    "silu_and_mul quant=mx out_dtype=e2m1",
    "gelu_and_mul quant=group group_size=96 out_dtype=e4m3fnuz quant_max=224 gating=interleaved bias=true",
    "gelu_tanh quant=group group_size=2000 scale_rounding=up dtype=f32",
    "relu quant=group group_size=7 scale_rounding=down out_dtype=e5m2 dtype=f16",
    "swiglu_clamped quant=mx scale_rounding=down experts=true bias=true",
    "silu_and_mul experts=true backward=true bias=true gradients=bias",
    "dropout residual=true quant=row rng=philox experts=true mask=true",
    "gelu dropout=true quant=group device_scalars=seed,offset,p",
    "expr body=dropout(x)*rsqrt(mean(x*x)+1e-6) quant=mx out_dtype=e2m1",
    "expr body=x*rsqrt(mean(x*x)+1e-6)*w per_column=w",
    "expr body=m=mean(x);d=x-m;d*rsqrt(mean(d*d)+1e-5)*(1+s)+t per_column=s,t dtype=f32",
    "expr body=m=mean(x);d=x-m;d*rsqrt(mean(d*d)+1e-5)*(1+s)+t per_column=s,t backward=true gradients=s,t",
    "expr body=h=x+r;k=rsqrt(mean(h*h)+1e-6);y=h*k outputs=h,k,y backward=true",
    "expr body=mean(x,16)+sum(x,64)*g per_row=g",
    "expr body=amax(x)+sum(2*abs(x))",
    "expr body=m=mean(x) outputs=m backward=true",
    "rope qk_norm=rms head_dim=512 pairing=adjacent dtype=f16",
    "rope qk_norm=rms head_dim=510 rotary_dim=6 rotary_offset=3",
    "rope qk_norm=rms kv_cache=split cache_dtype=e4m3fnuz",
    "rope qk_norm=rms qk_norm_over=heads rotary_dim=64 kv_cache=shuffled cache_dtype=e4m3fnuz",
    "rope qk_norm=rms_plus_one qk_norm_over=heads head_dim=22 pairing=adjacent kv_cache=paged v_head_dim=40 batched=true",
    "rope qk_norm=rms qk_norm_over=heads head_dim=64 in_place=false backward=true summed=q_weight,k_weight",
    "rope kv_cache=mla head_dim=192 rotary_dim=64 rotary_offset=128 k_head_dim=576 k_rotary_offset=512",
    "rope qk_norm=rms kv_cache=shuffled cache_dtype=e4m3fnuz cache_scales=token slot_dtype=i32",
    "rope kv_cache=shuffled head_dim=64 rotary_dim=16 v_head_dim=20 pairing=adjacent",
    "rope kv_cache=paged cache_dtype=e5m2 cache_scales=token head_dim=96 rotary_dim=32 v_head_dim=640 batched=true",
    "rope kv_cache=paged head_dim=64 v_head_dim=512 in_place=false",
    "rope kv_cache=paged rounding=staged mrope_section=16,24,24 batched=true",
    "rope cos_sin=tensors backward=true in_place=false rotary_dim=64 gradients=cos,sin",
    "rope pairing=adjacent rotary_offset=4 rotary_dim=8 head_dim=16",
    "rope pairing=adjacent rotary_offset=3 rotary_dim=8 head_dim=16 aligned=true",
};

static const char *const everywhere[] = {
    "rope qk_norm=rms",
    "rope qk_norm=rms_plus_one head_dim=80 rotary_dim=32",
    "rope qk_norm=rms in_place=false backward=true head_dim=64 gradients=q_weight",
    "rope axes_dims=16,56,56 pairing=adjacent in_place=false batched=true",
    "dropout bias=true residual=true",
    "expr body=x/amax(x,24) backward=true",
    "expr body=s=sum(x,32);dropout(x)*s outputs=s",
    // Snake, DyT, xIELU and AdaLN's modulation.
    "expr body=x+sin(a*x)^2/a per_column=a",
    "expr body=g*tanh(a*x)+b per_column=g,b scalars=a=0.5",
    "expr body=0.5*x+(x>0?softplus(p)*x*x:(0.5+softplus(n))*(expm1(min(x,-1e-6))-x)) scalars=p,n",
    "expr body=x*(1+s)+t per_column=s,t",
    "expr body=sin(x)+0*cos(x) dtype=f32 backward=true",
    "expr body=sin(x) dtype=f32",
    "expr body=cos(x) dtype=f32",
    "expr body=floor(x) dtype=f32",
    "expr body=a=round(x);b=round_to_f16(x) outputs=a,b dtype=f32",
    "expr body=pow(x,y)",
    "expr body=pow(x,y) dtype=f32",
    "expr body=pow(x,y) dtype=f32 backward=true",
    "expr body=pow(x,-0.5) backward=true",
    "expr body=x*sin(x) assume_finite=true",
    "expr body=x*cos+sum*sin",
};
// clang-format on

INSTANTIATE_TEST_SUITE_P(OnThreads, FusedKernels,
                         testing::Combine(testing::ValuesIn(onThreads),
                                          testing::Values("cpu", "gfx950",
                                                          "sm_90")));
INSTANTIATE_TEST_SUITE_P(Everywhere, FusedKernels,
                         testing::Combine(testing::ValuesIn(everywhere),
                                          testing::Values("cpu", "gfx1100",
                                                          "sm_80", "wormhole",
                                                          "blackhole")));

TEST(FusedCheck, PassesEachChipsFp4) {
  for (const char *target : {"gfx942", "gfx950", "sm_100", "sm_120"})
    EXPECT_THAT(check("gelu quant=mx out_dtype=e2m1", target), PassesCheck())
        << target;
}

TEST(FusedCheck, FailsAKernelThatIsSlightlyDifferent) {
  for (auto [right, change] : std::initializer_list<Case>{
           {"silu quant=group", "quant_max=447"},
           {"silu quant=mx", "scale_rounding=down"},
           {"silu quant=mx out_dtype=e2m1", "scale_rounding=even"},
           {"expr body=x*x quant=row", "body=x*x*1.002"},
           {"rope qk_norm=rms", "qk_norm=rms_plus_one"},
           {"rope qk_norm=rms", "eps=1e-5"},
           {"rope qk_norm=rms qk_norm_over=heads", "eps=1e-5"},
           {"expr body=pow(x,1.5) dtype=f32", "body=exp(1.5*log(x))"},
           {"expr body=pow(x,2.5) backward=true", "body=x==1?1:pow(x,2.5)"},
           {"rope kv_cache=paged", "pairing=adjacent"},
           {"expr body=x/sum(abs(x),64)", "body=x/sum(abs(x),32)"},
           {"expr body=x*rsqrt(mean(x*x)) backward=true",
            "body=x*rsqrt(sum(x*x)/1024)"}}) {
    Kernel kernel = valueOf(kernelFrom(right));
    Spec spec = *kernel.spec();
    std::string key = change;
    spec.keys[key.substr(0, key.find('='))] = key.substr(key.find('=') + 1);
    Runner runner = valueOf(Runner::load(kernel, "cpu"));
    runner.executable() = std::move(
        valueOf(Runner::load(valueOf(buildKernel(spec)), "cpu")).executable());
    EXPECT_FALSE(valueOf(checkKernel(kernel, runner)).passed())
        << right << " with " << change;
  }
}

TEST(FusedCheck, FailsAnOutputThatItCannotMeasure) {
  for (const char *words :
       {"expr body=sqrt(-1-x*x)", "expr body=a=x;b=log(-1-x*x) outputs=a,b",
        "expr body=abs(x)+inf", "expr body=sin(exp(tanh(x))*1e30)"})
    EXPECT_THAT(valueOf(check(words, "cpu")).faults,
                testing::ElementsAre(testing::Key(CheckFault::Unmeasured)))
        << words;
}

TEST(FusedCheck, TheSfpuRefusesWhatItLacksByName) {
  for (auto [words, name] : std::initializer_list<Case>{
           {"rope kv_cache=paged", "scattered stores"},
           {"rope qk_norm=rms qk_norm_over=heads", "one head at a time"},
           {"silu quant=group", "e4m3fn"},
           {"silu experts=true", "experts=true"},
           {"dropout device_scalars=seed", "device_scalars"},
           {"softmax dropout=true rng=hardware", "rng=hardware"},
           {"expr body=sum(x,8)*sum(x,32)", "two sizes"},
           {"expr body=x/sum(x,1024)", "32 tiles"}})
    EXPECT_THAT(check(words, "wormhole"), FailsWith(name));
}

TEST(FusedCheck, KeysThatDoNotFitAreRefused) {
  for (auto [words, cause] : std::initializer_list<Case>{
           {"silu out_dtype=e2m1", "needs quant=mx"},
           {"silu quant=row out_dtype=bf16", "takes no scale"},
           {"silu quant=row group_size=64", "needs quant=group"},
           {"silu quant=mx scale_rounding=none", "power of two"},
           {"silu quant=group quant_max=500", "to 448"},
           {"silu device_scalars=seed", "'seed'"},
           {"silu gradients=x", "needs backward=true"},
           {"silu backward=true no_gradient=w", "'w'"},
           {"rope qk_norm=rms backward=true", "in_place=false"},
           {"rope qk_norm=rms head_dim=33 rotary_dim=32", "in pairs"},
           {"rope kv_cache=split head_dim=20", "chunks of 8"},
           {"rope kv_cache=paged cache_scales=token", "needs an fp8"},
           {"rope slot_dtype=i32", "needs kv_cache"},
           {"rope qk_norm_over=heads", "needs qk_norm"},
           {"rope qk_norm=rms qk_norm_over=heads kv_cache=paged "
            "cache_dtype=e4m3fn cache_scales=token",
            "reduces over each head"},
           {"rope axes_dims=16,55,57", "even numbers"},
           {"expr body=x per_column=w", "'w' is in per_column"},
           {"expr body=a=x;a outputs=b", "does not define"},
           {"expr body=sum(x,y)", "whole number"},
           {"expr body=sum(x,6)*sum(x)", "power of two"}})
    EXPECT_THAT(check(words, "cpu"), FailsWith(cause)) << words;
}
