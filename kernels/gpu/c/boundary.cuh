// surface/boundary.go: the outer faces of a grid's cells.
#pragma once
#include "celltree.cuh"

DEVICE void plotFace(const BoundaryParams &p, const Sight &s, const int (&cell)[3], int axis, double depth, Canvas &canvas) {
	const Vec point = s.at(depth) + s.eye;
	Spot at;
	UNROLL for (int i = 0; i < 3; i++) {
		const double from = p.axes[i].at[cell[i] + 1], to = p.axes[i].at[cell[i] + 2];
		at.cell[i] = p.axes[i].first + cell[i];
		at.share[i] = p.flat[i] || point[i] <= from ? 0 : atMost((point[i] - from) / (to - from), 1.0);
	}
	const double cosine = copysign(1.0, s.dir[axis]) * p.camera.light[axis];
	canvas.offer({(float)depth, lit(p.palette, colorOf(p.palette, valueAt(p.colors, at)), cosine), idOf(p.axes, cell)});
}

DEVICE void boundary(const BoundaryParams &p, int x, int y) {
	Canvas canvas = {p.dst, p.pile, x, y};
	const Sight s = sightOf(p.camera, x, y);
	unsigned long long above[MAX_LEVELS + 1];
	CellWalk walk(p.tree, s, above);
	for (int cell[3]; walk.next(canvas.limit, cell);) {
		const Passage way = walk.pass(s, cell);
		if (way.enter > way.leave) continue;
		const Ptr<unsigned long long> bare = p.bare + 6ll * p.bareAt[walk.place()];
		const int bit = (cell[0] & 3) + 4 * (cell[1] & 3) + 16 * (cell[2] & 3);
		unsigned met = 0; // a bit for each axis along which the ray enters by a bare face, and then for each along which it leaves
		UNROLL for (int i = 0; i < 3; i++) {
			const int falls = s.dir[i] < 0;
			if (way.in[i] == way.enter && bare[2 * i + falls] >> bit & 1) met |= 1 << i;
			if (way.out[i] == way.leave && bare[2 * i + 1 - falls] >> bit & 1) met |= 8 << i;
		}
		for (; met != 0; met &= met - 1) {
			const int face = __ffsll(met) - 1;
			const double depth = face < 3 ? way.enter : way.leave;
			if (canvas.open((float)depth)) plotFace(p, s, cell, face < 3 ? face : face - 3, depth, canvas);
		}
	}
}

KERNEL(drawBoundary, BoundaryParams, boundary)
