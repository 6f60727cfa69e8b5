// One step of a ray through a field: volume/sample.go, float.go and ruler.go, operation for operation.
#pragma once
#include "values.cuh"

// A variant is what is known of a field when the kernel is compiled.
// A simple field has point data of moderate size on a uniform grid, more than one point wide, with no hidden cells.
// A plane of it has fewer than 2^31 values.
template <bool Shaded, bool Narrow> struct SimpleField {
	enum { most = 1, veiled = false };
	DEVICE int encoding(const Field &f) { return Narrow ? f.values.encoding : FLOAT32; }
	DEVICE bool hides(const Field &) { return false; }
	DEVICE bool cellData(const Field &) { return false; }
	DEVICE bool huge(const Field &) { return false; }
	DEVICE bool shaded(const Field &) { return Shaded; }
	DEVICE bool ruled(const Axis &) { return false; }
	DEVICE int stride(const Field &f, int axis) { return axis == 0 ? 1 : (int)f.axes[axis].stride; }
};

// A simple field that may be seen through translucent sheets.
struct VeiledField : SimpleField<true, true> {
	enum { veiled = true };
	DEVICE bool shaded(const Field &f) { return f.shade; }
};

struct AnyFields {
	enum { most = MAX_FIELDS, veiled = true };
	DEVICE int encoding(const Field &f) { return f.values.encoding; }
	DEVICE bool hides(const Field &f) { return bool(f.hidden); }
	DEVICE bool cellData(const Field &f) { return f.cellData; }
	DEVICE bool huge(const Field &f) { return f.huge; }
	DEVICE bool shaded(const Field &f) { return f.shade; }
	DEVICE bool ruled(const Axis &a) { return bool(a.ruler.knots); }
	DEVICE long long stride(const Field &f, int axis) { return f.axes[axis].stride; }
};

struct Ray {
	float start[3], step[3]; // after s steps it is at start + s·step
	float from, to;          // the stretch that this block draws
};

struct Sample {
	float density, color[3];
};

struct Place {
	long long offset; // of the cell's first value
	int cell[3];
	float frac[3];
};

DEVICE float between(float a, float b, float t) { return fmaf(b - a, t, a); }

// Where no bound is NaN, this is clamp in two instructions.
DEVICE float within(float x, float lo, float hi) { return fminf(fmaxf(x, lo), hi); }

DEVICE float tame(float x) { return atMost(0x1p125f, atLeast(-0x1p125f, x)); }

DEVICE float roughExp2(float x) {
	float whole = floorf(x), t = x - whole;
	float p = fmaf(fmaf(fmaf(0.07826f, t, 0.22632f), t, 0.69542f), t, 1);
	return __uint_as_float(__float_as_uint(p) + ((unsigned)(int)whole << 23));
}

DEVICE float roughLog2(float x) {
	const unsigned one = 0x3f800000, bits = __float_as_uint(x);
	float t = __uint_as_float((bits & 0x7fffff) | one) - 1;
	float p = fmaf(fmaf(fmaf(fmaf(0.0577634f, t, -0.22375176f), t, 0.440055f), t, -0.71667152f), t, 1.4426049f);
	return fmaf(p, t, (float)((bits - one) >> 23));
}

DEVICE unsigned binOf(const Bins &b, float x) {
	return (__float_as_uint(fmaf(x - b.min, b.scale, b.bias)) - __float_as_uint(b.bias)) >> b.shift;
}

DEVICE int knotOf(const Ruler &r, float x) {
	int i = r.start[binOf(r.bins, x)];
	for (int stride = r.reach; stride > 0; stride >>= 1)
		if (x >= r.knots[i + stride]) i += stride;
	return i;
}

DEVICE float position(const Field &f, const Ray &r, int axis, float steps) {
	return within(fmaf(steps, r.step[axis], r.start[axis]), f.axes[axis].min, f.axes[axis].max);
}

template <class V> DEVICE int cellOf(const Axis &a, float x) { return V::ruled(a) ? knotOf(a.ruler, x) : (int)x; }

template <class V> DEVICE Place locate(const Field &f, const Ray &r, float steps) {
	Place at;
	at.offset = f.origin;
	UNROLL for (int i = 0; i < 3; i++) {
		const Axis &a = f.axes[i];
		float x = position(f, r, i, steps);
		int cell = at.cell[i] = cellOf<V>(a, x);
		at.frac[i] = V::ruled(a) ? atMost((x - a.ruler.knots[cell]) * a.gain[cell], 1 - 0x1p-23f) : x - (float)cell;
		at.offset += (long long)cell * V::stride(f, i);
	}
	return at;
}

// Interpolates a plane of points across an axis. Plane 0 is the lower face of the place's cell.
template <class V> DEVICE float face(const Field &f, const Place &at, int axis, int plane) {
	const int u = axis == 0 ? 1 : 0, v = axis == 2 ? 1 : 2;
	long long first = at.offset + (long long)plane * V::stride(f, axis), second = first + V::stride(f, v);
	float c[4];
	load(f.values.bytes, V::encoding(f), {first, first + V::stride(f, u), second, second + V::stride(f, u)}, c);
	if (V::huge(f)) c[0] = tame(c[0]), c[1] = tame(c[1]), c[2] = tame(c[2]), c[3] = tame(c[3]);
	return between(between(c[0], c[1], at.frac[u]), between(c[2], c[3], at.frac[u]), at.frac[v]);
}

template <class V> DEVICE float cellSlope(const Field &f, const Place &at, int axis) {
	const Axis &a = f.axes[axis];
	int cell = at.cell[axis];
	long long before = (atLeast(cell - 1, a.cellMin) - cell) * a.stride, after = (atMost(cell + 1, a.cellMax) - cell) * a.stride;
	float beside[2];
	load(f.values.bytes, V::encoding(f), {at.offset + before, at.offset + after}, beside);
	return (tame(beside[1]) - tame(beside[0])) * a.gain[cell];
}

template <class V> DEVICE float gainOf(const Axis &a, int cell) { return V::ruled(a) ? a.gain[cell] : 1; }

// Which neighbour is nearer differs from ray to ray, so both sides share one run of instructions.
template <class V> DEVICE float pointSlope(const Field &f, const Place &at, int axis) {
	const Axis &a = f.axes[axis];
	int cell = at.cell[axis];
	float lean = at.frac[axis] - 0.5f, lower = face<V>(f, at, axis, 0), upper = face<V>(f, at, axis, 1);
	float slope = (upper - lower) * gainOf<V>(a, cell);
	bool back = lean < 0;
	if (back ? cell <= a.cellMin : cell >= a.cellMax) return slope;
	float beyond = face<V>(f, at, axis, back ? -1 : 2);
	return between(slope, (back ? lower - beyond : beyond - upper) * gainOf<V>(a, back ? cell - 1 : cell + 1), fabsf(lean));
}

template <class V> DEVICE float light(const Field &f, const Place &at, const Ray &r) {
	float gradient[3], largest = 0, along = 0, square = 0;
	UNROLL for (int i = 0; i < 3; i++) {
		gradient[i] = (V::cellData(f) ? cellSlope<V>(f, at, i) : pointSlope<V>(f, at, i)) * f.axes[i].aspect;
		largest = atLeast(fabsf(gradient[i]), largest);
	}
	float scale = __uint_as_float(0x7f000000 - (__float_as_uint(largest) & 0x7f800000));
	UNROLL for (int i = 0; i < 3; i++) {
		float g = gradient[i] * scale;
		along = fmaf(g, r.step[i] * f.axes[i].heading, along);
		square = fmaf(g, g, square);
	}
	return fmaf(atMost(fabsf(along) / sqrtf(square), 1.0f), 0.7f, 0.3f);
}

DEVICE Sample classify(const Table &t, float value) {
	float x = within(value, t.ruler.bins.min, t.ruler.bins.max);
	int i = knotOf(t.ruler, x);
	float knot = t.ruler.knots[i], past = t.log ? roughLog2(x / knot) : x - knot;
	const Segment segment = t.segments[i];
	Sample s;
	s.density = fmaxf(fmaf(segment.lines[0].slope, past, segment.lines[0].base), 0);
	UNROLL for (int c = 0; c < 3; c++) s.color[c] = fmaf(segment.lines[1 + c].slope, past, segment.lines[1 + c].base);
	if (t.palette) {
		unsigned entry = t.palette[binOf(t.paletteBins, within(value, t.paletteBins.min, t.paletteBins.max))];
		UNROLL for (int c = 0; c < 3; c++) s.color[c] = (float)(entry >> (10 * c) & 1023) * (1.0f / 1023);
	}
	return s;
}

// The value in the middle of a step, or NaN in a hidden cell. Any step may be asked for, since positions are clamped.
template <class V> DEVICE float valueAt(const Field &f, const Ray &r, float k) {
	Place at = locate<V>(f, r, k + 0.5f);
	if (V::hides(f) && f.hidden[at.offset]) return __uint_as_float(0x7fc00000);
	return V::cellData(f) ? load(f.values.bytes, V::encoding(f), at.offset) : between(face<V>(f, at, 2, 0), face<V>(f, at, 2, 1), at.frac[2]);
}

DEVICE float lengthOf(const Ray &r, float k) { return atMost(k + 1, r.to) - atLeast(k, r.from); }

template <class V> DEVICE Sample sample(const Field &f, const Ray &r, float k, float value) {
	float length = lengthOf(r, k);
	if (!(length > 0) || value != value) return {};
	Sample s = classify(f.table, value);
	s.density *= length;
	if (V::shaded(f) && s.density > 0) {
		float brightness = light<V>(f, locate<V>(f, r, k + 0.5f), r);
		UNROLL for (int c = 0; c < 3; c++) s.color[c] *= brightness;
	}
	return s;
}
