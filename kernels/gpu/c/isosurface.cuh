// surface/isosurface.go. There each cell finds its pixels; here each ray finds its cells,
// in the same tree of bits. What a cell gives a pixel is the same.
#pragma once
#include "cubic.cuh"

// A ray's way through the cells. Planes are counted in the order in which it meets them, and their
// depths are worked out as the Go code does, so both agree on which cells the ray passes through.
struct Walk {
	const IsosurfaceParams &p;
	const Sight &s;
	Vec pace;
	int passed[3]; // the last plane, along each axis

	METHOD bool falls(int axis) const { return s.dir[axis] < 0; }
	METHOD int cells(int axis) const { return p.axes[axis].cells; }
	METHOD int cell(int axis) const { return falls(axis) ? cells(axis) - 1 - passed[axis] : passed[axis]; }

	METHOD double depth(int axis, int plane) const {
		return (p.axes[axis].planes[falls(axis) ? cells(axis) - plane : plane] - s.eye[axis] - s.origin[axis]) * pace[axis];
	}

	METHOD double enter() const { return atLeast(atLeast(depth(0, passed[0]), depth(1, passed[1])), depth(2, passed[2])); }
	METHOD double leave() const { return atMost(atMost(depth(0, passed[0] + 1), depth(1, passed[1] + 1)), depth(2, passed[2] + 1)); }

	// Passes the planes that are no deeper than t, up to last, and reports whether any is left.
	METHOD bool pass(int axis, int last, double t) {
		for (int middle = last; passed[axis] < last; middle = last - (last - passed[axis]) / 2) {
			if (depth(axis, middle) > t) last = middle - 1;
			else passed[axis] = middle;
		}
		return passed[axis] < cells(axis);
	}

	METHOD bool begin() {
		double t = atLeast(enter(), 0.0);
		return pass(0, cells(0), t) && pass(1, cells(1), t) && pass(2, cells(2), t);
	}

	// Leaves the box of 4^level cells a side that the ray is in, and reports whether it is still in the block.
	METHOD bool skip(int level) {
		int last[3];
		double t = INF;
		UNROLL for (int i = 0; i < 3; i++) {
			int first = cell(i) >> 2 * level << 2 * level;
			last[i] = falls(i) ? cells(i) - first : atMost(first + (1 << 2 * level), cells(i));
			t = atMost(depth(i, last[i]), t);
		}
		return pass(0, last[0], t) && pass(1, last[1], t) && pass(2, last[2], t);
	}

	// The level of the largest box around the ray's cell that has no surface, or -1 if the cell has some.
	METHOD int emptyLevel() const {
		int i = cell(0), j = cell(1), k = cell(2);
		for (int level = 0; level < p.levelCount; level++, i >>= 2, j >>= 2, k >>= 2) {
			const Level &l = p.levels[level];
			unsigned long long mask = l.masks[((long long)(k >> 2) * l.dims[1] + (j >> 2)) * l.dims[0] + (i >> 2)];
			if (mask != 0) return mask >> ((i & 3) + 4 * (j & 3) + 16 * (k & 3)) & 1 ? -1 : level;
		}
		return p.levelCount;
	}
};

struct IsoCell {
	const IsosurfaceParams &p;
	int index[3];
	Vec corner, perSize; // the first corner, from the eye, and 1 over the size

	// Points are counted from the cell's first corner, from -1 to 2.
	METHOD long long offset(int i, int j, int k) const {
		return p.axes[0].offsets[index[0] + 1 + i] + p.axes[1].offsets[index[1] + 1 + j] + p.axes[2].offsets[index[2] + 1 + k];
	}

	// The values at some offsets, less the isovalue.
	template <int N> METHOD void read(const long long (&at)[N], double (&v)[N]) const {
		float stored[N];
		::load(p.values.bytes, p.values.encoding, at, stored);
		UNROLL for (int n = 0; n < N; n++) v[n] = stored[n] - p.value;
	}

	METHOD Vec point(int n) const { return {p.axes[0].at[index[0] + 1 + n], p.axes[1].at[index[1] + 1 + n], p.axes[2].at[index[2] + 1 + n]}; }

	// Reports whether all the values are finite. A surface that lies in a face is moved a hair into the cell.
	METHOD bool load(Vec eye, double (&v)[8]) {
		corner = point(0) - eye, perSize = inverse(point(1) - point(0));
		long long corners[8];
		UNROLL for (int n = 0; n < 8; n++) corners[n] = offset(n & 1, n >> 1 & 1, n >> 2);
		read(corners, v);
		double squares[8];
		UNROLL for (int n = 0; n < 8; n++) squares[n] = v[n] * v[n];
		double square = (squares[0] + squares[1] + (squares[2] + squares[3])) + (squares[4] + squares[5] + (squares[6] + squares[7]));
		double hair = 1e-9 * sqrt(square);
		UNROLL for (int n = 0; n < 8; n++) v[n] = !(squares[n] < 1e-18 * square) ? v[n] : v[n] < 0 ? -hair : hair;
		return isFinite(square);
	}

	METHOD double perSpan(int axis, int end) const { return p.axes[axis].perSpan[2 * (long long)index[axis] + end]; }

	METHOD Vec cornerGradient(int i, int j, int k) const {
		double v[6];
		read({offset(1 - i, j, k), offset(3 * i - 1, j, k), offset(i, 1 - j, k), offset(i, 3 * j - 1, k), offset(i, j, 1 - k), offset(i, j, 3 * k - 1)}, v);
		Vec g = {(v[0] - v[1]) * perSpan(0, i), (v[2] - v[3]) * perSpan(1, j), (v[4] - v[5]) * perSpan(2, k)};
		if (isFinite(g.x + g.y + g.z)) return g;
		read({offset(1, j, k), offset(0, j, k), offset(i, 1, k), offset(i, 0, k), offset(i, j, 1), offset(i, j, 0)}, v);
		return Vec{v[0] - v[1], v[2] - v[3], v[4] - v[5]} * perSize;
	}

	// This runs about once for a ray. Unrolled, it would take the registers of the whole walk twice over.
	METHOD Vec gradient(Vec share) const {
		Vec edge = {}, face = {}, cell = {};
		ROLLED for (int n = 0; n < 8; n++) {
			Vec g = cornerGradient(n & 1, n >> 1 & 1, n >> 2);
			edge = n & 1 ? towards(edge, g, share.x) : g;
			if (n & 1) face = n & 2 ? towards(face, edge, share.y) : edge;
			if ((n & 3) == 3) cell = n & 4 ? towards(cell, face, share.z) : face;
		}
		return cell;
	}

	// Offers a point of the surface, and reports whether it could be seen.
	METHOD bool plot(const Sight &s, double depth, Hit &kept) const {
		if (!couldShow(kept, (float)depth)) return false;
		const Source &source = p.source;
		Vec here = s.at(depth);
		Rgb color = p.color;
		if (source.colors.values.bytes || source.tested.values.bytes) {
			Spot at;
			UNROLL for (int i = 0; i < 3; i++) at.set(i, coordinateOf(source.axes[i], here[i] + s.eye[i]), source.axes[i].points);
			double shown = source.colors.values.bytes ? valueAt(source.colors, at) : p.value;
			if (shown != shown || !(p.testsItself ? passes(source, (float)p.value) : passesAt(source, at))) return false;
			color = colorOf(p.palette, shown);
		}
		unsigned id = cellID(p.axes[0].first + index[0], p.axes[1].first + index[1], p.axes[2].first + index[2], p.axes[0].whole, p.axes[1].whole);
		keepNearer(kept, {(float)depth, lit(p.palette, color, facing(gradient((here - corner) * perSize), s.dir, p.camera)), id});
		return true;
	}

	METHOD void draw(const Sight &s, double enter, double leave, Hit &kept) {
		double values[8];
		if (enter >= leave || !load(s.eye, values)) return;
		Cubic f = along(values, (s.at(enter) - corner) * perSize, s.dir * (leave - enter) * perSize);
		int crossings = f.crossings();
		if (crossings == 0) return;
		double from = 0, to = 1, next = 1;
		if (crossings > 1) f.turns(to, next);
		ROLLED for (int piece = 0; piece < 3; piece++, to = next, next = 1) {
			if (!(to > from && to <= 1)) continue;
			if ((f.at(from) < 0) != (f.at(to) < 0) && plot(s, towards(enter, leave, f.root(from, to)), kept)) return;
			from = to;
		}
	}
};

// Searching and drawing are separate loops, so that the rays of a warp draw their cells together.
DEVICE void isosurface(const IsosurfaceParams &p, int x, int y) {
	Hit kept = pixelAt<Hit>(p.dst, x, y);
	const Sight s = sightOf(p.camera, x, y);
	Walk walk = {p, s, inverse(s.dir), {}};
	for (bool inside = walk.begin(); inside; inside = walk.skip(0)) {
		for (int level; inside && (level = walk.emptyLevel()) >= 0;) inside = walk.skip(level);
		if (!inside || (float)walk.enter() > kept.depth) break;
		IsoCell cell = {p, {walk.cell(0), walk.cell(1), walk.cell(2)}, {}, {}};
		cell.draw(s, walk.enter(), walk.leave(), kept);
	}
	pixelAt<Hit>(p.dst, x, y) = kept;
}

KERNEL(drawIsosurface, IsosurfaceParams, isosurface)
