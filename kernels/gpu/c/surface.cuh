// What the opaque layers share: surface/vec.go, canvas.go, style.go and source.go.
//
// Rays find their way to a shape or cell in float32, with a margin, so they may meet too many but never too few.
// What that one then gives the pixel is worked out as the Go code does, in float64. Any other rounding there would
// move outlines and ties by whole pixels.
#pragma once
#include "pile.cuh"
#include "values.cuh"

// The share of a ray's and a box's distances from the origin by which they are widened. It is 16 roundings.
#define MARGIN 0x1p-20f

struct Vec {
	double x, y, z;
	METHOD double operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
	METHOD Vec operator+(Vec b) const { return {x + b.x, y + b.y, z + b.z}; }
	METHOD Vec operator-(Vec b) const { return {x - b.x, y - b.y, z - b.z}; }
	METHOD Vec operator*(Vec b) const { return {x * b.x, y * b.y, z * b.z}; }
	METHOD Vec operator*(double s) const { return {x * s, y * s, z * s}; }
};

template <class T> DEVICE Vec vec(const T (&a)[3]) { return {(double)a[0], (double)a[1], (double)a[2]}; }
DEVICE double dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
DEVICE Vec cross(Vec a, Vec b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
DEVICE Vec inverse(Vec a) { return {1 / a.x, 1 / a.y, 1 / a.z}; }
DEVICE double leastOf(Vec a) { return atMost(atMost(a.x, a.y), a.z); }
DEVICE double greatestOf(Vec a) { return atLeast(atLeast(a.x, a.y), a.z); }
DEVICE bool isFinite(double x) { return fabs(x) <= 1.7976931348623157e308; }
template <class T> DEVICE T towards(T a, T b, double t) { return a + (b - a) * t; }

// A pixel's ray, measured from the eye. No part of dir is zero.
struct Sight {
	double u, v;
	Vec eye, origin, dir;
	METHOD Vec at(double depth) const { return origin + dir * depth; }

	// About 1 over a part of dir, and finite.
	METHOD float roughPace(int axis) const { return 1 / copysignf(fmaxf(fabsf((float)dir[axis]), 0x1p-50f), (float)dir[axis]); }
};

DEVICE Sight sightOf(const Camera &c, int x, int y) {
	double u = (x - c.middleX) * c.pixel, v = (c.middleY - y) * c.pixel;
	Vec across = vec(c.right) * u + vec(c.up) * v, nudge = {1e-100, 1e-100, 1e-100};
	if (c.perspective) return {u, v, vec(c.eye), {}, vec(c.forward) + across + nudge};
	return {u, v, vec(c.eye), across, vec(c.forward) + nudge};
}

// One pixel of a tile of hits or, if the layer is translucent, of chains. Both begin with the depth behind which nothing shows.
struct Canvas {
	const Tile &dst;
	const Pile &pile;
	int x, y;
	float limit = pixelAt<float>(dst, x, y);

	METHOD bool translucent() const { return bool(pile.links); }
	METHOD bool open(float depth) const { return depth <= limit && depth > 0; }

	// Takes a surface whose depth is open.
	METHOD void offer(Hit hit) {
		if (translucent()) {
			limit = addSheet(pile, dst, x, y, hit);
			return;
		}
		keepNearer(pixelAt<Hit>(dst, x, y), hit);
		limit = hit.depth;
	}
};

DEVICE double facing(Vec normal, Vec dir, const Camera &c) {
	double cosine = dot(normal, vec(c.light)) / sqrt(dot(normal, normal));
	return cosine != cosine ? 1 : dot(normal, dir) < 0 ? -cosine : cosine;
}

DEVICE Rgb colorOf(const Palette &p, double value) {
	if (p.log) value = log(atLeast(value, 0.0));
	const Stop first = p.stops[0], last = p.stops[p.last];
	if (value >= last.value) return last.color;
	if (!(value >= first.value)) return first.color;
	int i = p.start[(int)((value - first.value) * p.perStep)];
	while (value >= p.stops[i + 1].value) i++;
	const Stop a = p.stops[i], b = p.stops[i + 1];
	float t = (float)((value - a.value) / (b.value - a.value));
	return {a.color.r + (b.color.r - a.color.r) * t, a.color.g + (b.color.g - a.color.g) * t, a.color.b + (b.color.b - a.color.b) * t};
}

DEVICE unsigned toByte(float x) { return clamp((int)x, 0, 255); }

DEVICE unsigned pack(const Palette &p, Rgb c, float gain, float shine) {
	shine += 0.5f;
	return p.layer | toByte(c.r * gain + shine) | toByte(c.g * gain + shine) << 8 | toByte(c.b * gain + shine) << 16;
}

DEVICE unsigned lit(const Palette &p, Rgb c, double cosine) {
	float k = cosine > 0 ? (float)cosine : 0, gain = 1 - p.diffuse + p.diffuse * k, shine = 0;
	if (p.specular != 0 && k > 0.75f) {
		UNROLL for (int i = 0; i < 5; i++) k *= k;
		shine = p.specular * k;
	}
	return pack(p, c, gain, shine);
}

// Grid.Locate.
DEVICE double coordinateOf(const GridAxis &a, double x) {
	if (!a.coords) return (x - a.first) / a.spacing;
	int cell = 0;
	for (int last = a.points - 2; cell < last;) {
		int middle = last - (last - cell) / 2;
		if (a.coords[middle] <= x) cell = middle;
		else last = middle - 1;
	}
	return cell + (x - a.coords[cell]) / (a.coords[cell + 1] - a.coords[cell]);
}

// A cell of the whole grid, and how far into it a point lies.
struct Spot {
	int cell[3];
	double share[3];

	METHOD void set(int axis, double coordinate, int points) {
		if (!(coordinate > 0) || points == 1) cell[axis] = 0, share[axis] = 0;
		else if (coordinate >= points - 1) cell[axis] = points - 2, share[axis] = 1;
		else cell[axis] = (int)coordinate, share[axis] = coordinate - (int)coordinate;
	}
};

DEVICE long long offsetOf(const Samples &s, const Spot &at) { return s.origin + at.cell[0] + at.cell[1] * s.row + at.cell[2] * s.slab; }

// On a face it reads only that face, so NaN next door does not spread to it.
DEVICE double valueAt(const Samples &s, const Spot &at) {
	const long long first = offsetOf(s, at);
	if (s.cellData) return load(s.values.bytes, s.values.encoding, first);
	long long corners[8];
	UNROLL for (int n = 0; n < 8; n++) {
		bool far[3];
		UNROLL for (int i = 0; i < 3; i++) far[i] = n >> i & 1 ? at.share[i] != 0 : at.share[i] == 1;
		corners[n] = first + far[0] + far[1] * s.row + far[2] * s.slab;
	}
	float values[8];
	load(s.values.bytes, s.values.encoding, corners, values);
	double rows[4];
	UNROLL for (int n = 0; n < 4; n++) rows[n] = towards<double>(values[2 * n], values[2 * n + 1], at.share[0]);
	return towards(towards(rows[0], rows[1], at.share[1]), towards(rows[2], rows[3], at.share[1]), at.share[2]);
}

// Finds the value that colors a spot, and reports whether the spot is drawn. A field that the source lacks has the value own,
// and so has the threshold's if testsOwn. One loop serves both fields, which halves the code.
DEVICE bool sampleAt(const Source &s, const Spot &at, double own, bool testsOwn, double &shown) {
	shown = own;
	ROLLED for (int tested = 0; tested < 2; tested++) {
		const Samples &field = tested ? s.tested : s.colors;
		if (!field.values.bytes) continue;
		double value = tested && testsOwn ? own : valueAt(field, at);
		if (!tested) shown = value;
		else if (!((float)value >= s.least && (float)value <= s.greatest)) return false;
	}
	return shown == shown;
}

DEVICE unsigned cellID(unsigned i, unsigned j, unsigned k, unsigned cellsX, unsigned cellsY) { return (k * cellsY + j) * cellsX + i; }
