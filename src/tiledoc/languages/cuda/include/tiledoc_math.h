// <cmath> for NVRTC, which has the functions built in but lacks the macros and their std names.
#pragma once

#ifndef INFINITY
#define INFINITY (__builtin_bit_cast(float, 0x7f800000))
#endif
#ifndef NAN
#define NAN (__builtin_bit_cast(float, 0x7fc00000))
#endif
#ifndef HUGE_VALF
#define HUGE_VALF (__builtin_bit_cast(float, 0x7f800000))
#define HUGE_VAL (__builtin_bit_cast(double, 0x7ff0000000000000))
#endif
#ifndef M_PI
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401
#endif

namespace std {
using ::abs, ::fabs, ::fmin, ::fmax, ::fma, ::fmod, ::copysign, ::ldexp, ::frexp, ::hypot;
using ::ceil, ::floor, ::trunc, ::round, ::rint, ::nearbyint, ::sqrt, ::cbrt, ::pow;
using ::exp, ::exp2, ::expm1, ::log, ::log2, ::log10, ::log1p, ::erf, ::erfc;
using ::sin, ::cos, ::tan, ::asin, ::acos, ::atan, ::atan2, ::sinh, ::cosh, ::tanh;
using ::isnan, ::isinf, ::isfinite, ::signbit;
using ::fabsf, ::fminf, ::fmaxf, ::fmaf, ::sqrtf, ::powf, ::expf, ::logf, ::sinf, ::cosf, ::tanhf;
}  // namespace std
