// A block's values in their stored type: kernels/samples.go.
#pragma once
#include "common.cuh"

// Scaling by 2^112 moves the exponent, and is exact for subnormal numbers too.
DEVICE float fromHalf(unsigned half) {
	unsigned size = (half & 0x7fff) << 13, sign = (half & 0x8000) << 16;
	return __uint_as_float(sign | (size >= 0x7c00 << 13 ? size | 0x7f800000 : __float_as_uint(__uint_as_float(size) * 0x1p112f)));
}

// Loads several values for one choice of type, which is the same for every thread.
template <int N> DEVICE void load(Ptr<unsigned char> bytes, int encoding, const long long (&at)[N], float (&values)[N]) {
	if (encoding == FLOAT32) {
		UNROLL for (int i = 0; i < N; i++) values[i] = bytes.as<float>()[at[i]];
		return;
	}
	int bits[N];
	if (encoding == UINT8 || encoding == INT8) {
		UNROLL for (int i = 0; i < N; i++) bits[i] = bytes[at[i]];
	} else {
		UNROLL for (int i = 0; i < N; i++) bits[i] = bytes.as<unsigned short>()[at[i]];
	}
	if (encoding == FLOAT16) {
		UNROLL for (int i = 0; i < N; i++) values[i] = fromHalf(bits[i]);
		return;
	}
	const int sign = encoding == INT8 ? 0x80 : encoding == INT16 ? 0x8000 : 0;
	UNROLL for (int i = 0; i < N; i++) values[i] = (float)((bits[i] ^ sign) - sign);
}

DEVICE float load(Ptr<unsigned char> bytes, int encoding, long long at) {
	float value[1];
	load(bytes, encoding, {at}, value);
	return value[0];
}
