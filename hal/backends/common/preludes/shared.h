// What every language defines alike. It follows the language's own prelude.
#define k_item_count k_count
#define k_group_count k_count
// By their bits, since a compiler may assume that no float is NaN or infinite.
#define k_is_nan(x) ((k_float_bits(x) & 0x7fffffffu) > 0x7f800000u)
#define k_is_inf(x) ((k_float_bits(x) & 0x7fffffffu) == 0x7f800000u)
#define k_double_is_nan isnan
#define k_double_is_inf isinf
#define k_floor floor
#define k_ceil ceil
#define k_trunc trunc
#define k_fma fma
#define k_sign sign
#ifndef k_mix
#define k_mix mix
#endif
#define k_asin asin
#define k_acos acos
#define k_atan atan
#define k_dot dot
#define k_cross cross
#define k_iabs abs
#define k_imin min
#define k_imax max
#define k_iclamp clamp
#define k_clamp clamp

// For `fast_math`, a language may have defined quicker forms of all of these.
#ifndef k_exp
#define k_exp exp
#define k_exp2 exp2
#define k_log log
#define k_log2 log2
#define k_pow pow
#define k_sin sin
#define k_cos cos
#define k_tan tan
#define k_length length
#define k_normalize normalize
#endif
