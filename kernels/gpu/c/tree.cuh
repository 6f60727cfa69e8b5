// A ray's way through a surface.Tree of boxes, nearer child first.
#pragma once
#include "surface.cuh"

// A ray in float32, which meets every box that the exact one does.
struct ThinRay {
	float low[3], high[3], pace[3]; // the origin lies between the first two

	METHOD explicit ThinRay(const Sight &s) {
		UNROLL for (int i = 0; i < 3; i++) pace[i] = s.roughPace(i);
		startAt(s.eye + s.origin);
	}

	METHOD void startAt(Vec origin) {
		float margin = MARGIN * fmaxf(fmaxf(fabsf((float)origin.x), fabsf((float)origin.y)), fabsf((float)origin.z));
		UNROLL for (int i = 0; i < 3; i++) low[i] = (float)origin[i] - margin, high[i] = (float)origin[i] + margin;
	}

	// Reports whether the ray meets a box grown by some width, and where it enters.
	METHOD bool meetsGrown(const Bounds &box, float width, float &enter) const {
		float leave = INF;
		enter = 0;
		UNROLL for (int i = 0; i < 3; i++) {
			float a = box.lo[i] - high[i], b = box.hi[i] - low[i];
			if (width != 0) a -= width, b += width;
			a *= pace[i], b *= pace[i];
			enter = fmaxf(fminf(a, b), enter), leave = fminf(fmaxf(a, b), leave);
		}
		return enter <= leave;
	}

	// near is a depth that nothing in the box is nearer than.
	METHOD bool meets(const Bounds &box, float &near) const { return meetsGrown(box, 0, near); }
};

// A ray that also meets the boxes of lines, which reach some pixels sideways, and twice as far towards the eye.
struct WideRay : ThinRay {
	float forward[3], perDepth, atEye; // the last two give the reach

	METHOD WideRay(const Sight &s, const Camera &c, float pixels) : ThinRay(s) {
		UNROLL for (int i = 0; i < 3; i++) forward[i] = (float)c.forward[i];
		float reach = 1.01f * pixels * (float)c.pixel;
		perDepth = c.perspective ? reach : 0, atEye = c.perspective ? 0 : reach;
	}

	METHOD bool meets(const Bounds &box, float &near) const {
		float far = 0;
		UNROLL for (int i = 0; i < 3; i++) far += fmaxf((box.lo[i] - high[i]) * forward[i], (box.hi[i] - low[i]) * forward[i]);
		float reach = fmaf(fmaxf(far, 0), perDepth, atEye);
		bool met = meetsGrown(box, reach, near);
		near -= 2 * reach;
		return met;
	}
};

struct alignas(8) Visit {
	unsigned node;
	float near;
};

struct TreeWalk {
	const BoxTree tree;
	Visit *later; // this must lie in local memory, and as a member it would take the rest there too
	int waiting = 0;
	unsigned first, count; // of the node that the ray is at

	template <class Ray> METHOD TreeWalk(const BoxTree &tree, const Ray &ray, float limit, Visit *later) : tree(tree), later(later) {
		float near;
		if (ray.meets(tree.nodes[0].bounds, near) && near <= limit) later[waiting++] = {0, near};
	}

	METHOD unsigned shape(unsigned i) const { return tree.order[first + i]; }

	// Goes to the next leaf that may have something no deeper than limit, and reports whether there is one.
	template <class Ray> METHOD bool nextLeaf(const Ray &ray, float limit) {
		unsigned at = 0;
		for (bool inNode = false;;) {
			if (!inNode) {
				if (waiting == 0) return false;
				const Visit visit = later[--waiting];
				if (visit.near > limit) continue;
				at = visit.node, first = tree.nodes[at].first, count = tree.nodes[at].count;
			}
			if (count > 0) return true;
			const Node left = tree.nodes[at + 1], right = tree.nodes[first];
			Visit a = {at + 1, 0}, b = {first, 0};
			const bool meetsLeft = ray.meets(left.bounds, a.near), meetsRight = ray.meets(right.bounds, b.near);
			const bool inLeft = meetsLeft && a.near <= limit, inRight = meetsRight && b.near <= limit;
			const bool toLeft = inLeft && (!inRight || a.near <= b.near);
			if (inLeft && inRight) later[waiting++] = toLeft ? b : a;
			inNode = inLeft || inRight;
			at = toLeft ? a.node : b.node, first = toLeft ? left.first : right.first, count = toLeft ? left.count : right.count;
		}
	}
};
