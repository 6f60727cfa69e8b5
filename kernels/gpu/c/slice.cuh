// surface/slice.go, slices.go and halved.go.
#pragma once
#include "tree.cuh"

// Moves a point to a cell that is not hidden, and reports whether it has one. A point on a face belongs to the cell before it too.
DEVICE bool unhide(const Samples &hidden, Spot &at) {
	ROLLED for (int n = 0; n < 8; n++) {
		Spot other = at;
		bool touches = true;
		UNROLL for (int i = 0; i < 3; i++)
			if (n >> i & 1) touches = touches && at.share[i] == 0 && at.cell[i] > 0, other.cell[i]--, other.share[i] = 1;
		if (touches && !hidden.values.bytes[offsetOf(hidden, other)]) return at = other, true;
	}
	return false;
}

DEVICE void plotSlice(const SliceParams &p, const SlicePiece &piece, const Sight &s, Canvas &canvas) {
	const Source &source = piece.source;
	Vec normal = vec(piece.normal);
	double depth = (dot(vec(piece.origin) - s.eye, normal) - dot(s.origin, normal)) / dot(s.dir, normal);
	if (!canvas.open((float)depth)) return;
	if (piece.halved && !(dot(s.at(depth) + (s.eye - vec(p.halfOrigin)), vec(p.halfNormal)) >= 0)) return;
	Vec point = s.at(depth) + s.eye;
	Spot at;
	UNROLL for (int i = 0; i < 3; i++) {
		const SliceAxis &a = piece.axes[i];
		double coordinate = a.square ? a.level : coordinateOf(source.axes[i], point[i]);
		if (!a.square && !(coordinate >= a.from && coordinate < a.to && point[i] >= a.clipFrom && point[i] <= a.clipTo)) return;
		at.set(i, coordinate, source.axes[i].points);
	}
	double value;
	if ((piece.hidden.values.bytes && !unhide(piece.hidden, at)) || !sampleAt(source, at, 0, false, value)) return;
	unsigned id = cellID(at.cell[0], at.cell[1], at.cell[2], atLeast(source.axes[0].points - 1, 1), atLeast(source.axes[1].points - 1, 1));
	canvas.offer({(float)depth, lit(p.palette, colorOf(p.palette, value), facing(normal, s.dir, p.camera)), piece.firstID + id});
}

DEVICE void slice(const SliceParams &p, int x, int y) {
	Canvas canvas = {p.dst, p.pile, x, y};
	const Sight s = sightOf(p.camera, x, y);
	const ThinRay ray(s);
	Visit later[MAX_TREE_DEPTH];
	for (TreeWalk walk(p.tree, ray, canvas.limit, later); walk.nextLeaf(ray, canvas.limit);)
		plotSlice(p, p.pieces[walk.shape(0)], s, canvas);
}

KERNEL(drawSlice, SliceParams, slice)
