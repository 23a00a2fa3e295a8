/* One-line vector primitives for the instruction set this unit is compiled for.
 * vf, vi and vd are one register of float, int32 and double; vm is a comparison's result. */
#pragma once
#include <stdint.h>

/* BYTE_BIAS is added to a row's bytes, where the instructions take one side unsigned. A user's
 * CFLAGS may enable only part of a set, which then gets the narrower code. */
#if defined(__AVX512VNNI__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define LANES 16
enum { HAS_BYTE_DOT = 1, BYTE_SUMS_SATURATE = 0, BYTE_BIAS = 128 };
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#define LANES 8
#if defined(__AVXVNNI__)
enum { HAS_BYTE_DOT = 1, BYTE_SUMS_SATURATE = 0, BYTE_BIAS = 128 };
#else
enum { HAS_BYTE_DOT = 1, BYTE_SUMS_SATURATE = 1, BYTE_BIAS = 64 };
#endif
#elif defined(__ARM_FEATURE_DOTPROD)
#define LANES 4
enum { HAS_BYTE_DOT = 1, BYTE_SUMS_SATURATE = 0, BYTE_BIAS = 0 };
#else
#define LANES 4
enum { HAS_BYTE_DOT = 0, BYTE_SUMS_SATURATE = 0, BYTE_BIAS = 0 };
#endif
#define DOUBLE_LANES (LANES / 2)

/* Tile shapes reach the micro-kernels as constant arguments, which only inlining folds. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))
#define OP static CYTHON_INLINE
#define KNOWN(fact) (__builtin_constant_p(fact) && (fact))

typedef float vf __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t vi __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef double vd __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t unaligned_word __attribute__((aligned(1), may_alias));
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));
typedef float half_vf __attribute__((vector_size(2 * LANES), aligned(4), may_alias));

OP vf splat(float a) { return a - (vf){0}; }
OP vi splat_int(int32_t a) { return a - (vi){0}; }
OP vd splat_double(double a) { return a - (vd){0}; }
OP vi int_bits(vf a) { return (vi)a; }
OP vf float_bits(vi a) { return (vf)a; }
OP vd as_doubles(vf a) { return (vd)a; }
OP vf from_doubles(vd a) { return (vf)a; }
OP vf to_float(vi a) { return __builtin_convertvector(a, vf); }
OP vf absolute(vf a) { return (vf)((vi)a & 0x7fffffff); }
OP vi shift_left(vi a, int n) { return (vi)((vu)a << n); }
OP void prefetch(const void *p) { __builtin_prefetch(p, 0, 2); }
OP int count_bits(unsigned a) { return __builtin_popcount(a); }
OP int first_bit(unsigned a) { return __builtin_ctz(a); }

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#else
#error "keenmeans needs x86-64 or aarch64"
#endif

#if LANES == 16
typedef __mmask16 vm;
OP vm first_lanes(int64_t n) { return n >= 16 ? 0xffff : _bzhi_u32(0xffff, n); }
OP vm less(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
OP vm same(vi a, vi b) { return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b); }
OP unsigned bits(vm m) { return m; }
OP vf pick(vm m, vf a, vf b) { return _mm512_mask_blend_ps(m, b, a); }
OP vf lower(vf a, vf b) { return _mm512_min_ps(a, b); }
OP vf higher(vf a, vf b) { return _mm512_max_ps(a, b); }
OP vf root(vf a) { return _mm512_sqrt_ps(a); }
OP vf rough_root(vf a) { return a * _mm512_rsqrt14_ps(a); }
OP vd root_double(vd a) { return _mm512_sqrt_pd(a); }
OP vf fused(vf a, vf b, vf c) { return _mm512_fmadd_ps(a, b, c); }
OP vd fused_double(vd a, vd b, vd c) { return _mm512_fmadd_pd(a, b, c); }
OP vi to_int(vf a) { return (vi)_mm512_cvtps_epi32(a); }
OP vi dot_shorts(vi s, vi a, vi b) { return (vi)_mm512_dpwssd_epi32((__m512i)s, (__m512i)a, (__m512i)b); }
OP vi dot_bytes(vi s, vi a, vi b) { return (vi)_mm512_dpbusd_epi32((__m512i)s, (__m512i)a, (__m512i)b); }
OP vi absolute_bytes(vi a) { return (vi)_mm512_abs_epi8((__m512i)a); }
OP vf load_some(const float *p, int64_t n) { return _mm512_maskz_loadu_ps(first_lanes(n), p); }
OP vd load_some_doubles(const double *p, int64_t n) { return _mm512_maskz_loadu_pd(first_lanes(n), p); }
OP vd widen_some(const float *p, int64_t n) { return _mm512_cvtps_pd(_mm256_maskz_loadu_ps(first_lanes(n), p)); }
OP vd widen(const float *p) { return _mm512_cvtps_pd(_mm256_loadu_ps(p)); }
OP vi byte_lanes(const uint8_t *p, int64_t n) { return (vi)_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(first_lanes(n), p)); }
OP vd widen_bytes(const uint8_t *p, int64_t n) { return _mm512_cvtepi64_pd(_mm512_cvtepu8_epi64(_mm_maskz_loadu_epi8(first_lanes(n > 8 ? 8 : n), p))); }
OP vf load_halves(const uint16_t *p, int64_t n) { return _mm512_cvtph_ps(_mm256_maskz_loadu_epi16(first_lanes(n), p)); }
OP vi load_shorts(const uint16_t *p, int64_t n) { return (vi)_mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(first_lanes(n), p)); }
OP vd widen_low(vf a) { return _mm512_cvtps_pd(_mm512_castps512_ps256(a)); }
OP vf narrow(vd a, vd b) { return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(a)), _mm512_cvtpd_ps(b), 1); }
OP vf zip_low(vf a, vf b, int stage) { return _mm512_permutex2var_ps(a, (__m512i)(vi){0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23}, b); }
OP vf zip_high(vf a, vf b, int stage) { return _mm512_permutex2var_ps(a, (__m512i)(vi){8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31}, b); }
OP float lowest(vf a) { return _mm512_reduce_min_ps(a); }
OP double fold2(__m128d a) { return a[0] + a[1]; }
OP double fold4(__m256d a) { return fold2(_mm256_castpd256_pd128(a) + _mm256_extractf128_pd(a, 1)); }
OP double fold(vd a) { return fold4(_mm512_castpd512_pd256(a) + _mm512_extractf64x4_pd(a, 1)); }
#else
typedef vi vm;
OP vm less(vf a, vf b) { return a < b; }
OP vm same(vi a, vi b) { return a == b; }
OP uint32_t four_bytes(const uint8_t *p, int64_t n) { return n > 3 ? *(const unaligned_word *)p : p[0] | (n > 1 ? p[1] << 8 : 0) | (n > 2 ? p[2] << 16 : 0); }
OP uint32_t two_shorts(const uint16_t *p, int64_t n) { return n > 1 ? *(const unaligned_word *)p : n > 0 ? p[0] : 0; }
#endif

#if LANES == 8
OP __m256i first_lanes(int64_t n) { return (__m256i)((vi){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)(n > 8 ? 8 : n)); }
OP unsigned bits(vm m) { return _mm256_movemask_ps((vf)m); }
OP vf pick(vm m, vf a, vf b) { return _mm256_blendv_ps(b, a, (vf)m); }
OP vf lower(vf a, vf b) { return _mm256_min_ps(a, b); }
OP vf higher(vf a, vf b) { return _mm256_max_ps(a, b); }
OP vf root(vf a) { return _mm256_sqrt_ps(a); }
OP vf rough_root(vf a) { return a * _mm256_rsqrt_ps(a); }
OP vd root_double(vd a) { return _mm256_sqrt_pd(a); }
OP vf fused(vf a, vf b, vf c) { return _mm256_fmadd_ps(a, b, c); }
OP vd fused_double(vd a, vd b, vd c) { return _mm256_fmadd_pd(a, b, c); }
OP vi to_int(vf a) { return (vi)_mm256_cvtps_epi32(a); }
#if defined(__AVXVNNI__)
OP vi dot_shorts(vi s, vi a, vi b) { return (vi)_mm256_dpwssd_avx_epi32((__m256i)s, (__m256i)a, (__m256i)b); }
OP vi dot_bytes(vi s, vi a, vi b) { return (vi)_mm256_dpbusd_avx_epi32((__m256i)s, (__m256i)a, (__m256i)b); }
#else
OP vi dot_shorts(vi s, vi a, vi b) { return (vi)((vu)s + (vu)_mm256_madd_epi16((__m256i)a, (__m256i)b)); }
OP __m256i byte_pairs(vi a, vi b) { return _mm256_maddubs_epi16((__m256i)a, (__m256i)b); }
OP vi dot_bytes(vi s, vi a, vi b) { return dot_shorts(s, (vi)byte_pairs(a, b), splat_int(0x10001)); }
OP vi dot_more_bytes(vi s, vi a, vi b, vi c, vi d) { return dot_shorts(s, (vi)_mm256_add_epi16(byte_pairs(a, b), byte_pairs(c, d)), splat_int(0x10001)); }
#endif
OP vi absolute_bytes(vi a) { return (vi)_mm256_abs_epi8((__m256i)a); }
OP vf load_some(const float *p, int64_t n) { return KNOWN(n >= 8) ? _mm256_loadu_ps(p) : _mm256_maskload_ps(p, first_lanes(n)); }
OP vd load_some_doubles(const double *p, int64_t n) { return (vd)load_some((const float *)p, 2 * n); }
OP vd widen_some(const float *p, int64_t n) { return _mm256_cvtps_pd(KNOWN(n >= 4) ? _mm_loadu_ps(p) : _mm_maskload_ps(p, _mm256_castsi256_si128(first_lanes(n)))); }
OP vd widen(const float *p) { return _mm256_cvtps_pd(_mm_loadu_ps(p)); }
OP vi byte_lanes(const uint8_t *p, int64_t n) { return (vi)_mm256_cvtepu8_epi32(n > 7 ? _mm_loadl_epi64((const __m128i *)p) : _mm_set_epi32(0, 0, n > 4 ? four_bytes(p + 4, n - 4) : 0, four_bytes(p, n))); }
OP vd widen_bytes(const uint8_t *p, int64_t n) { return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(four_bytes(p, n)))); }
OP __m128i four_shorts(const uint16_t *p, int64_t n) { return n > 3 ? _mm_loadl_epi64((const __m128i *)p) : _mm_set_epi32(0, 0, two_shorts(p + 2, n - 2), two_shorts(p, n)); }
OP __m128i eight_shorts(const uint16_t *p, int64_t n) { return n > 7 ? _mm_loadu_si128((const __m128i *)p) : n > 4 ? _mm_unpacklo_epi64(four_shorts(p, 4), four_shorts(p + 4, n - 4)) : four_shorts(p, n); }
OP vf load_halves(const uint16_t *p, int64_t n) { return _mm256_cvtph_ps(eight_shorts(p, n)); }
OP vi load_shorts(const uint16_t *p, int64_t n) { return (vi)_mm256_cvtepu16_epi32(eight_shorts(p, n)); }
OP vd widen_low(vf a) { return _mm256_cvtps_pd(_mm256_castps256_ps128(a)); }
OP vf narrow(vd a, vd b) { return _mm256_set_m128(_mm256_cvtpd_ps(b), _mm256_cvtpd_ps(a)); }
/* After whole halves have been swapped once, the cheaper shuffles within halves do. */
OP vf zip_low(vf a, vf b, int stage) { return stage ? _mm256_unpacklo_ps(a, b) : _mm256_permute2f128_ps(a, b, 0x20); }
OP vf zip_high(vf a, vf b, int stage) { return stage ? _mm256_unpackhi_ps(a, b) : _mm256_permute2f128_ps(a, b, 0x31); }
OP vf halve(vf a) { return lower(a, _mm256_permute2f128_ps(a, a, 1)); }
OP vf quarter(vf a) { return lower(a, _mm256_permute_ps(a, 0x4e)); }
OP float lowest(vf a) { return lower(quarter(halve(a)), _mm256_permute_ps(quarter(halve(a)), 0xb1))[0]; }
OP double fold(vd a) { return (a[0] + a[2]) + (a[1] + a[3]); }
#endif

#if LANES == 4
OP vf pick(vm m, vf a, vf b) { return (vf)((m & (vi)a) | (~m & (vi)b)); }
OP vf load_some(const float *p, int64_t n) { return n > 3 ? *(const vf *)p : (vf){p[0], n > 1 ? p[1] : 0, n > 2 ? p[2] : 0, 0}; }
OP vd load_some_doubles(const double *p, int64_t n) { return n > 1 ? *(const vd *)p : (vd){p[0], 0}; }
OP vd widen(const float *p) { return __builtin_convertvector(*(const half_vf *)p, vd); }
OP vd widen_some(const float *p, int64_t n) { return n > 1 ? widen(p) : (vd){p[0], 0}; }
OP vi byte_lanes(const uint8_t *p, int64_t n) { return splat_int(four_bytes(p, n)) >> (vi){0, 8, 16, 24} & 255; }
OP vd widen_bytes(const uint8_t *p, int64_t n) { return (vd){p[0], n > 1 ? p[1] : 0}; }
OP vi load_shorts(const uint16_t *p, int64_t n) { return (vi){p[0], n > 1 ? p[1] : 0, n > 2 ? p[2] : 0, n > 3 ? p[3] : 0}; }
OP vd widen_low(vf a) { return (vd){a[0], a[1]}; }
OP vf narrow(vd a, vd b) { return (vf){(float)a[0], (float)a[1], (float)b[0], (float)b[1]}; }
OP double fold(vd a) { return a[0] + a[1]; }
#define rough_root root
#if defined(__ARM_FEATURE_DOTPROD)
OP vi dot_bytes(vi s, vi a, vi b) { return (vi)vdotq_s32((int32x4_t)s, (int8x16_t)a, (int8x16_t)b); }
OP vi absolute_bytes(vi a) { return (vi)vabsq_s8((int8x16_t)a); }
#else
#define dot_bytes(...) (__builtin_trap(), splat_int(0))
#define absolute_bytes dot_bytes
#endif
#if defined(__SSE2__)
OP unsigned bits(vm m) { return _mm_movemask_ps((vf)m); }
OP vf lower(vf a, vf b) { return _mm_min_ps(a, b); }
OP vf higher(vf a, vf b) { return _mm_max_ps(a, b); }
OP vf root(vf a) { return _mm_sqrt_ps(a); }
OP vd root_double(vd a) { return _mm_sqrt_pd(a); }
OP vf fused(vf a, vf b, vf c) { return a * b + c; }
OP vd fused_double(vd a, vd b, vd c) { return a * b + c; }
OP vi to_int(vf a) { return (vi)_mm_cvtps_epi32(a); }
/* Subnormal, normal, and infinite or NaN. No step meets a subnormal float, which would be slow. */
OP vf half_sizes(vi a) { return pick(a < 0x400, to_float(a) * 0x1p-24f, (vf)((a << 13) + 0x38000000 + ((a >= 0x7c00) & 0x38000000))); }
OP vf load_halves(const uint16_t *p, int64_t n) { return (vf)((vi)half_sizes(load_shorts(p, n) & 0x7fff) | shift_left(load_shorts(p, n) & 0x8000, 16)); }
OP vi dot_shorts(vi s, vi a, vi b) { return (vi)((vu)s + (vu)_mm_madd_epi16((__m128i)a, (__m128i)b)); }
OP vf zip_low(vf a, vf b, int stage) { return _mm_unpacklo_ps(a, b); }
OP vf zip_high(vf a, vf b, int stage) { return _mm_unpackhi_ps(a, b); }
OP float lowest(vf a) { return lower(lower(a, zip_high(a, a, 0)), splat(a[1] < a[3] ? a[1] : a[3]))[0]; }
#else
OP unsigned bits(vm m) { return vaddvq_s32((int32x4_t)(m & (vi){1, 2, 4, 8})); }
OP vf lower(vf a, vf b) { return pick(a < b, a, b); }
OP vf higher(vf a, vf b) { return pick(a > b, a, b); }
OP vf root(vf a) { return (vf)vsqrtq_f32((float32x4_t)a); }
OP vd root_double(vd a) { return (vd)vsqrtq_f64((float64x2_t)a); }
OP vf fused(vf a, vf b, vf c) { return (vf)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b); }
OP vd fused_double(vd a, vd b, vd c) { return (vd)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b); }
OP vi to_int(vf a) { return (vi)vcvtnq_s32_f32((float32x4_t)a); }
OP uint16x4_t four_shorts(const uint16_t *p, int64_t n) { return n > 3 ? vld1_u16(p) : vmovn_u32((uint32x4_t)load_shorts(p, n)); }
OP vf load_halves(const uint16_t *p, int64_t n) { return (vf)vcvt_f32_f16(vreinterpret_f16_u16(four_shorts(p, n))); }
OP int32x4_t multiply_pairs(int16x8_t a, int16x8_t b) { return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)); }
/* Against a broadcast word two instructions do, not four: a tile shares the other side's halves. */
#define BROADCAST(a) KNOWN((a[0] == a[1]) & (a[0] == a[2]) & (a[0] == a[3]))
OP int32x4_t dot_pair(int32x4_t s, int32x4_t a, int16x4_t pair) { return vmlal_lane_s16(vmlal_lane_s16(s, vmovn_s32(a), pair, 0), vshrn_n_s32(a, 16), pair, 1); }
OP vi dot_word(vi s, vi a, uint32_t word) { return (vi)dot_pair((int32x4_t)s, (int32x4_t)a, vcreate_s16((uint64_t)word)); }
OP vi dot_shorts(vi s, vi a, vi b) { return BROADCAST(b) ? dot_word(s, a, b[0]) : BROADCAST(a) ? dot_word(s, b, a[0]) : (vi)((vu)s + (vu)multiply_pairs((int16x8_t)a, (int16x8_t)b)); }
OP vf zip_low(vf a, vf b, int stage) { return (vf)vzip1q_f32((float32x4_t)a, (float32x4_t)b); }
OP vf zip_high(vf a, vf b, int stage) { return (vf)vzip2q_f32((float32x4_t)a, (float32x4_t)b); }
OP float lowest(vf a) { return vminvq_f32((float32x4_t)a); }
#endif
#endif

#if LANES != 8 || defined(__AVXVNNI__)
OP vi dot_more_bytes(vi s, vi a, vi b, vi c, vi d) { return dot_bytes(dot_bytes(s, a, b), c, d); }
#endif
OP vi pick_int(vm m, vi a, vi b) { return (vi)pick(m, (vf)a, (vf)b); }
OP vf load_bfloats(const uint16_t *p, int64_t n) { return (vf)shift_left(load_shorts(p, n), 16); }
OP vf load_signed_bytes(const uint8_t *p, int64_t n) { return to_float(shift_left(byte_lanes(p, n), 24) >> 24); }
OP vf load_bytes(const uint8_t *p, int64_t n) { return to_float(byte_lanes(p, n)); }
