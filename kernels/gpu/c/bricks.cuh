// volume/bricks.go: the many small grids of an adaptive one, in one launch.
#pragma once
#include "tree.cuh"
#include "volume.cuh"

// One field of float32 on a uniform grid, with no hidden cells.
struct BrickField : AnyFields {
	enum { most = 1 };
	DEVICE int encoding(const Field &) { return FLOAT32; }
	DEVICE bool hides(const Field &) { return false; }
	DEVICE bool ruled(const Axis &) { return false; }
};

// A ray's way through a k-d tree, from front to back. The tree may be hundreds of nodes deep, so the ray keeps no stack,
// and its boxes may be too small for float32, so the order comes from the ray's direction alone.
struct BrickWalk {
	Ptr<BrickNode> nodes;
	ThinRay ray;
	int at = 0; // -1 at the end

	METHOD int child(int node, bool second) const {
		const int axis = nodes[node].axis;
		const bool falls = (axis == 0 ? ray.pace[0] : axis == 1 ? ray.pace[1] : ray.pace[2]) < 0;
		return falls != second ? nodes[node].upper : node + 1;
	}

	// Goes on to what lies behind the present node.
	METHOD void leave() {
		for (int parent; (parent = nodes[at].parent) >= 0; at = parent) {
			const int second = child(parent, true);
			if (at == second) continue;
			at = second;
			return;
		}
		at = -1;
	}

	// Stops at the first brick from here on that the ray may enter before a depth, and reports whether there is one.
	METHOD bool find(float far) {
		while (at >= 0) {
			float near;
			if (!ray.meets(nodes[at].box, near) || near > far) leave();
			else if (nodes[at].upper == 0) return true;
			else at = child(at, false);
		}
		return false;
	}
};

template <class V> DEVICE void bricks(const BricksParams &p, int x, int y) {
	const float far = depthAt(p.far, x, y), darkest = 1.01f / 2048;
	const Veils veils = {p.sheets, pixelCode(x, y)};
	float clear = 1, color[3] = {};
	for (BrickWalk walk = {p.nodes, ThinRay(sightOf(p.camera, x, y))}; clear >= darkest && walk.find(far); walk.leave()) {
		const int first = p.nodes[walk.at].first, count = p.nodes[walk.at].count;
		Ray rays[V::most];
		March<V> m = {&p.fields[first], count, rays};
		m.followVeiled([&](int i) -> const Rays & { return p.rays[first + i]; }, x, y, far, veils);
		const Pixel own = m.pixel();
		const float share = clear * (1.0f / 65535);
		color[0] += share * (float)own.r, color[1] += share * (float)own.g, color[2] += share * (float)own.b, clear -= share * (float)own.a;
	}
	pixelAt<Pixel>(p.dst, x, y) = quantized(color, clear);
}

KERNEL(marchBricks, BricksParams, bricks<BrickField>)
KERNEL(marchAnyBricks, BricksParams, bricks<AnyFields>)
