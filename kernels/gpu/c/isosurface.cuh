// surface/isosurface.go. There each cell finds its pixels; here each ray finds its cells. What a cell gives a pixel is the same.
#pragma once
#include "celltree.cuh"
#include "cubic.cuh"

struct IsoCell {
	const IsosurfaceParams &p;
	const Sight &s;
	int index[3];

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

	METHOD Vec corner() const { return point(0) - s.eye; }
	METHOD Vec perSize() const { return inverse(point(1) - point(0)); }

	// Reports whether all the values are finite. A surface that lies in a face is moved a hair into the cell.
	METHOD bool load(double (&v)[8]) const {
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
		return Vec{v[0] - v[1], v[2] - v[3], v[4] - v[5]} * perSize();
	}

	// This runs about once for a ray, so the corners' gradients wait in local memory and leave the registers to the walk.
	METHOD Vec gradient(Vec place) const {
		Vec g[8];
		ROLLED for (int n = 0; n < 8; n++) g[n] = cornerGradient(n & 1, n >> 1 & 1, n >> 2);
		const Vec share = (place - corner()) * perSize();
		const Vec bottom = towards(towards(g[0], g[1], share.x), towards(g[2], g[3], share.x), share.y);
		const Vec top = towards(towards(g[4], g[5], share.x), towards(g[6], g[7], share.x), share.y);
		return towards(bottom, top, share.z);
	}

	// Offers a point of the surface, and reports whether it hides those behind it.
	METHOD bool plot(Canvas &canvas, double depth) const {
		const Source &source = p.source;
		Vec here = s.at(depth);
		Rgb color = p.color;
		if (source.colors.values.bytes || source.tested.values.bytes) {
			Spot at;
			UNROLL for (int i = 0; i < 3; i++) at.set(i, coordinateOf(source.axes[i], here[i] + s.eye[i]), source.axes[i].points);
			double shown;
			if (!sampleAt(source, at, p.value, p.testsItself, shown)) return false;
			color = colorOf(p.palette, shown);
		}
		canvas.offer({(float)depth, lit(p.palette, color, facing(gradient(here), s.dir, p.camera)), idOf(p.axes, index)});
		return !canvas.translucent();
	}

	// Finds the ray's next open crossing of the surface, from a piece of the cubic on. It sets that to the piece to go on with, or to 0.
	METHOD bool cross(const Canvas &canvas, const Passage &way, int &nextPiece, double &depth) const {
		const int firstPiece = nextPiece;
		double values[8];
		nextPiece = 0;
		if (way.enter >= way.leave || !load(values)) return false;
		const Vec perSize = this->perSize();
		Cubic f = along(values, (s.at(way.enter) - corner()) * perSize, s.dir * (way.leave - way.enter) * perSize);
		int crossings = f.crossings();
		if (crossings == 0) return false;
		double from = 0, to = 1, next = 1;
		if (crossings > 1) f.turns(to, next);
		ROLLED for (int piece = 0; piece < 3; piece++, to = next, next = 1) {
			if (!(to > from && to <= 1)) continue;
			if (piece >= firstPiece && (f.at(from) < 0) != (f.at(to) < 0) && canvas.open((float)(depth = towards(way.enter, way.leave, f.root(from, to))))) {
				nextPiece = to < 1 ? piece + 1 : 0;
				return true;
			}
			from = to;
		}
		return false;
	}
};

// Walking, finding a crossing and shading it are loops within each other. So the rays of a warp do each together,
// and no stage holds registers during another.
DEVICE void isosurface(const IsosurfaceParams &p, int x, int y) {
	Canvas canvas = {p.dst, p.pile, x, y};
	const Sight s = sightOf(p.camera, x, y);
	unsigned long long above[MAX_LEVELS + 1];
	CellWalk walk(p.tree, s, above);
	IsoCell cell = {p, s, {}};
	for (int piece = 0;;) {
		double depth;
		bool found = false;
		while (!found && (piece > 0 || walk.next(canvas.limit, cell.index))) found = cell.cross(canvas, walk.pass(s, cell.index), piece, depth);
		if (!found) return;
		if (cell.plot(canvas, depth)) piece = 0;
	}
}

KERNEL(drawIsosurface, IsosurfaceParams, isosurface)
