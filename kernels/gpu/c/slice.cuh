// surface/slice.go.
#pragma once
#include "surface.cuh"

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

DEVICE void slice(const SliceParams &p, int x, int y) {
	const Source &source = p.source;
	Hit &kept = pixelAt<Hit>(p.dst, x, y);
	Sight s = sightOf(p.camera, x, y);
	Vec normal = vec(p.normal);
	double depth = (dot(vec(p.origin) - s.eye, normal) - dot(s.origin, normal)) / dot(s.dir, normal);
	if (!couldShow(kept, (float)depth)) return;
	Vec point = s.at(depth) + s.eye;
	Spot at;
	UNROLL for (int i = 0; i < 3; i++) {
		const SliceAxis &a = p.axes[i];
		double coordinate = a.square ? a.level : coordinateOf(source.axes[i], point[i]);
		if (!a.square && !(coordinate >= a.from && coordinate < a.to && point[i] >= a.clipFrom && point[i] <= a.clipTo)) return;
		at.set(i, coordinate, source.axes[i].points);
	}
	if (p.hidden.values.bytes && !unhide(p.hidden, at)) return;
	double value = valueAt(source.colors, at);
	if (value != value || !passesAt(source, at)) return;
	unsigned id = cellID(at.cell[0], at.cell[1], at.cell[2], atLeast(source.axes[0].points - 1, 1), atLeast(source.axes[1].points - 1, 1));
	keepNearer(kept, {(float)depth, lit(p.palette, colorOf(p.palette, value), facing(normal, s.dir, p.camera)), id});
}

KERNEL(drawSlice, SliceParams, slice)
