// The kernels on arrays that were never on the host: ../arrays.go. `make ptx` compiles this file to ../arrays.ptx.
// Threads share nothing but sums and minima of whole numbers, so the results do not depend on their order.
#include "common.cuh"

#include "arrays_params.cuh"

typedef long long Index;
typedef unsigned long long Bits;

#ifdef __CUDACC__
#define ARRAY_KERNEL(name, Params, perThread) \
	extern "C" __global__ void __launch_bounds__(ARRAY_THREADS) name(const __grid_constant__ Params p) { \
		perThread(p, (Index)blockIdx.x * ARRAY_THREADS + threadIdx.x); \
	}
#endif

#define EACH_ITEM(n) ROLLED for (Index n = thread; n < p.work.items; n += p.work.threads)

#define NO_LEAST (~0ull)

DEVICE double valueAt(Ptr<unsigned char> at, int kind) {
	if (kind == OF_FLOAT32) return at.as<float>()[0];
	if (kind == OF_FLOAT64) return at.as<double>()[0];
	if (kind == OF_INT64) return (double)at.as<long long>()[0];
	if (kind == OF_UINT64) return (double)at.as<Bits>()[0];
	if (kind == OF_INT32) return at.as<int>()[0];
	if (kind == OF_UINT32) return at.as<unsigned>()[0];
	int bits = kind == OF_INT8 || kind == OF_UINT8 ? at[0] : at.as<unsigned short>()[0];
	int sign = kind == OF_INT8 ? 0x80 : kind == OF_INT16 ? 0x8000 : 0;
	return (bits ^ sign) - sign;
}

// A block holds float32, or integers of one or two bytes.
DEVICE float sampleAt(const Packed &b, Index offset) {
	if (b.kind == OF_FLOAT32) return b.values.as<float>()[offset];
	int bits = b.size == 1 ? b.values[offset] : b.values.as<unsigned short>()[offset];
	int sign = b.kind == OF_INT8 ? 0x80 : b.kind == OF_INT16 ? 0x8000 : 0;
	return (float)((bits ^ sign) - sign);
}

DEVICE Bits bitsAt(Ptr<unsigned char> at, int size) {
	return size == 4 ? at.as<unsigned>()[0] : size == 8 ? at.as<Bits>()[0] : size == 2 ? at.as<unsigned short>()[0] : at[0];
}

DEVICE void storeBits(Ptr<unsigned char> at, int size, Bits bits) {
	if (size == 4) at.as<unsigned>()[0] = (unsigned)bits;
	else if (size == 8) at.as<Bits>()[0] = bits;
	else if (size == 2) at.as<unsigned short>()[0] = (unsigned short)bits;
	else at[0] = (unsigned char)bits;
}

// Returns the remainder, and leaves the quotient.
DEVICE Index divide(Index &n, Index by) {
	Index whole = n;
	n = (Index)((Bits)n / (Bits)by);
	return whole - n * by;
}

// Bits that are in the order of the numbers.
DEVICE Bits ordered(double x) {
	Bits bits = (Bits)__double_as_longlong(x);
	return bits >> 63 ? ~bits : bits | 1ull << 63;
}

// Most threads find a lesser number there already, and need not queue up.
DEVICE void lower(Ptr<Bits> least, int place, Bits to) {
	if (to < least[place]) atomicMin(&least[place], to);
}

DEVICE void copyItems(const CopyParams &p, Index thread) {
	EACH_ITEM(n) {
		Index rest = n, from = 0, to = 0;
		UNROLL for (int axis = 0; axis < 4; axis++) {
			Index i = axis < 3 ? divide(rest, p.count[axis]) : rest;
			from += i * p.from.stride[axis], to += i * p.to.stride[axis];
		}
		Bits bits = p.constant;
		if (p.from.first && p.from.kind == p.to.kind) {
			bits = bitsAt(p.from.first + from, p.from.size);
		} else if (p.from.first) {
			double value = valueAt(p.from.first + from, p.from.kind);
			bits = p.to.kind == OF_FLOAT32 ? __float_as_uint((float)value) : (Bits)__double_as_longlong(value);
		}
		storeBits(p.to.first + to, p.to.size, bits);
	}
}

// As deliver in dataset/sampler.go.
DEVICE void roundItems(const RoundParams &p, Index thread) {
	Bits least = NO_LEAST, greatest = NO_LEAST;
	EACH_ITEM(n) {
		Index rest = n, x = divide(rest, p.count[1]), y = divide(rest, p.count[2]);
		Ptr<unsigned char> tuple = p.from.first + (x * p.from.stride[1] + y * p.from.stride[2] + rest * p.from.stride[3]);
		double value = valueAt(tuple, p.from.kind);
		if (p.count[0] > 1) {
			value *= value;
			ROLLED for (Index k = 1; k < p.count[0]; k++) {
				double component = valueAt(tuple + k * p.from.stride[0], p.from.kind);
				value += component * component;
			}
			value = sqrt(value);
		}
		if (value - value == 0) least = atMost(least, ordered(value)), greatest = atMost(greatest, ~ordered(value));
		p.to[n] = (float)((value - p.offset) * p.scale[0] * p.scale[1]);
	}
	lower(p.least, 0, least), lower(p.least, 1, greatest);
}

// As Block.macroSamples in kernels/macrocells.go.
DEVICE void macroSamples(const MacrocellParams &p, int axis, Index i, Index &from, Index &to) {
	from = p.from[axis] + i * MACRO_SIZE;
	to = atMost(from + MACRO_SIZE, p.to[axis]);
	to = atMost(to + (to == p.to[axis]) + p.corners, p.block.dims[axis]);
	from = atLeast(from - (i == 0), 0ll);
}

DEVICE void boundItems(const MacrocellParams &p, Index thread) {
	EACH_ITEM(n) {
		Index rest = n, from[3], to[3];
		UNROLL for (int axis = 0; axis < 3; axis++) macroSamples(p, axis, axis < 2 ? divide(rest, p.dims[axis]) : rest, from[axis], to[axis]);
		float bounds[2] = {INF, -INF};
		ROLLED for (Index z = from[2]; z < to[2]; z++) {
			ROLLED for (Index y = from[1]; y < to[1]; y++) {
				Index row = (z * p.block.dims[1] + y) * p.block.dims[0];
				UNROLL for (int x = 0; x < MACRO_SIZE + 3; x++) {
					float value = sampleAt(p.block, row + atMost(from[0] + x, to[0] - 1));
					bounds[0] = atMost(value, bounds[0]), bounds[1] = atLeast(value, bounds[1]);
				}
			}
		}
		UNROLL for (int end = 0; end < 2; end++) {
			Bits bits = p.block.kind == OF_FLOAT32 ? __float_as_uint(bounds[end]) : (unsigned)(int)bounds[end];
			storeBits(p.bounds + (2 * n + end) * p.block.size, p.block.size, bits);
		}
	}
}

// As band.stretch, band.count and band.outsideIn in package data. Threads count into several tables, and a run of one bin at once,
// since additions to one address wait for each other.
DEVICE void surveyItems(const SurveyParams &p, Index thread) {
	Bits least[SURVEY_RESULTS];
	UNROLL for (int i = 0; i < SURVEY_RESULTS; i++) least[i] = NO_LEAST;
	Index table = thread / ARRAY_THREADS;
	Ptr<unsigned> counts = p.counts + divide(table, p.tables) * p.bins;
	unsigned runBin = 0, run = 0;
	EACH_ITEM(n) {
		Index at[3];
		at[2] = n, at[0] = divide(at[2], p.dims[0]), at[1] = divide(at[2], p.dims[1]);
		double value = sampleAt(p.block, ((p.from[2] + at[2]) * p.block.dims[1] + p.from[1] + at[1]) * p.block.dims[0] + p.from[0] + at[0]);
		if (value < p.lo || value > p.hi) {
			UNROLL for (int axis = 0; axis < 3; axis++) {
				least[SURVEY_OUTSIDE_FROM + axis] = atMost(least[SURVEY_OUTSIDE_FROM + axis], (Bits)at[axis]);
				least[SURVEY_OUTSIDE_TO + axis] = atMost(least[SURVEY_OUTSIDE_TO + axis], ~(Bits)(at[axis] + 1));
			}
		}
		if (!(value >= p.lo && value <= p.hi)) continue;
		least[SURVEY_MIN] = atMost(least[SURVEY_MIN], ordered(value));
		least[SURVEY_MAX] = atMost(least[SURVEY_MAX], ~ordered(value));
		least[SURVEY_MIN_POSITIVE] = atMost(least[SURVEY_MIN_POSITIVE], (Bits)__double_as_longlong(value) - 1);
		if (p.bins == 0) continue;
		unsigned bin = atMost((int)((value - p.lo) * p.perUnit), p.bins - 1);
		if (bin != runBin && run > 0) atomicAdd(&counts[runBin], run), run = 0;
		runBin = bin, run++;
	}
	if (run > 0) atomicAdd(&counts[runBin], run);
	UNROLL for (int i = 0; i < SURVEY_RESULTS; i++) lower(p.least, i, least[i]);
}

DEVICE void pickItems(const PickParams &p, Index thread) {
	EACH_ITEM(n) p.picked[n] = sampleAt(p.block, p.offsets[n]);
}

DEVICE Index cornerOffset(const CrossingParams &p, int axis, Index brick, int corner) {
	return p.offsets[axis][atMost(4 * brick + 1 + corner, p.last[axis])];
}

// As lattice.classify in kernels/surface/lattice.go: the cells of a brick that have some corners at the level or above, but not all.
DEVICE void crossItems(const CrossingParams &p, Index thread) {
	EACH_ITEM(n) {
		Index k = n, i = divide(k, p.bricks[0]), j = divide(k, p.bricks[1]), along[5];
		UNROLL for (int x = 0; x < 5; x++) along[x] = cornerOffset(p, 0, i, x);
		Bits crossed = 0;
		unsigned allBelow = 0, someBelow = 0;
		ROLLED for (int z = 0; z < 5; z++) {
			unsigned left = 0, right = 0;
			ROLLED for (int y = 0; y < 5; y++) {
				Index first = cornerOffset(p, 2, k, z) + cornerOffset(p, 1, j, y);
				unsigned row = 0;
				UNROLL for (int x = 0; x < 5; x++) row |= (unsigned)(sampleAt(p.block, first + along[x]) >= p.level) << x;
				left |= (row & 15) << 4 * y, right |= row >> 1 << 4 * y;
			}
			unsigned both = left & right, either = left | right, all = both & both >> 4 & 0xffff, some = (either | either >> 4) & 0xffff;
			if (z > 0) crossed |= (Bits)((some | someBelow) & ~(all & allBelow)) << 16 * (z - 1);
			allBelow = all, someBelow = some;
		}
		p.masks[n] = crossed;
	}
}

ARRAY_KERNEL(copyValues, CopyParams, copyItems)
ARRAY_KERNEL(roundValues, RoundParams, roundItems)
ARRAY_KERNEL(boundMacrocells, MacrocellParams, boundItems)
ARRAY_KERNEL(surveyValues, SurveyParams, surveyItems)
ARRAY_KERNEL(pickValues, PickParams, pickItems)
ARRAY_KERNEL(findCrossings, CrossingParams, crossItems)
