// surface/spheres.go. Each ray walks the tree of boxes, nearer child first.
#pragma once
#include "surface.cuh"

DEVICE void plotSphere(const SpheresParams &p, const Sight &s, const Sphere sphere, Hit &kept) {
	const Camera &c = p.camera;
	Vec fromEye = vec(sphere.centre) - s.eye;
	Vec centre = {dot(fromEye, vec(c.right)), dot(fromEye, vec(c.up)), dot(fromEye, vec(c.forward))};
	double u = c.perspective ? s.u : 0, v = c.perspective ? s.v : 0, radius = sphere.radius;
	double dx = (c.perspective ? s.u * centre.z : s.u) - centre.x, dy = (c.perspective ? s.v * centre.z : s.v) - centre.y;
	double a = 1 + u * u + v * v, b = dx * u + dy * v, square = b * b - a * (dx * dx + dy * dy - radius * radius);
	if (square < 0) return;
	double root = sqrt(square), t = (-b - root) / a, cosine = -t / radius;
	if (centre.z + t <= 0) t = (root - b) / a, cosine = t / radius; // the eye's plane cuts the front away
	float depth = (float)(centre.z + t);
	if (!couldShow(kept, depth)) return;
	keepNearer(kept, {depth, lit(p.palette, {(float)sphere.color[0], (float)sphere.color[1], (float)sphere.color[2]}, cosine), sphere.id});
}

// A depth that nothing on the ray is nearer than within a box, or infinity if it misses the box.
DEVICE float entry(const Bounds box, const Sight &s, Vec pace) {
	Vec lo = (vec(box.lo) - s.eye - s.origin) * pace, hi = (vec(box.hi) - s.eye - s.origin) * pace;
	double enter = 0, leave = INF;
	UNROLL for (int i = 0; i < 3; i++) {
		enter = atLeast(atMost(lo[i], hi[i]), enter);
		leave = atMost(atLeast(lo[i], hi[i]), leave);
	}
	enter *= 1 - 1e-12; // more than any rounding
	return enter <= leave ? (float)enter : INF;
}

struct Visit {
	unsigned node;
	float near;
	METHOD bool worthwhile(const Hit &kept) const { return near <= kept.depth && near < INF; }
};

DEVICE void spheres(const SpheresParams &p, int x, int y) {
	Hit kept = pixelAt<Hit>(p.dst, x, y);
	Sight s = sightOf(p.camera, x, y);
	Vec pace = inverse(s.dir);
	Visit later[MAX_TREE_DEPTH], now = {0, entry(p.nodes[0].bounds, s, pace)};
	for (int waiting = 0;; now = later[--waiting]) {
		while (now.worthwhile(kept) && p.nodes[now.node].count == 0) {
			unsigned left = now.node + 1, right = p.nodes[now.node].first;
			Visit a = {left, entry(p.nodes[left].bounds, s, pace)}, b = {right, entry(p.nodes[right].bounds, s, pace)};
			Visit farther = a.near <= b.near ? b : a;
			now = a.near <= b.near ? a : b;
			if (farther.worthwhile(kept)) later[waiting++] = farther;
		}
		if (now.worthwhile(kept)) {
			const Node leaf = p.nodes[now.node];
			for (unsigned i = 0; i < leaf.count; i++) plotSphere(p, s, p.spheres[leaf.first + i], kept);
		}
		if (waiting == 0) break;
	}
	pixelAt<Hit>(p.dst, x, y) = kept;
}

KERNEL(drawSpheres, SpheresParams, spheres)
