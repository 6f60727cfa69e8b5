// A ray's way through the tree of bits of surface/celltree.go, and passage.go.
#pragma once
#include "surface.cuh"

// The way of a ray through a cell, which may be a mere touch. If it misses, it leaves before it enters.
struct Passage {
	Vec in, out; // the depths at the cell's two planes on each axis
	double enter, leave;
};

// Moves each bit i of a mask to i ^ mirror.
DEVICE unsigned long long mirrored(unsigned long long mask, unsigned mirror) {
	const unsigned long long lows[6] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f, 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};
	UNROLL for (int i = 0; i < 6; i++)
		if (mirror >> i & 1) mask = (mask & lows[i]) << (1 << i) | (mask >> (1 << i) & lows[i]);
	return mask;
}

// In each brick of 4×4×4, the ray finds all the parts that it may touch at once, and takes those that the tree has.
// Mirrored so that the ray rises along every axis, their bits are in order from front to back.
struct CellWalk {
	const CellTree &tree;
	unsigned long long *above; // what is left of each level's brick; as a member it would take the rest to local memory too
	float origin[3], pace[3], margin[3];
	unsigned mirror = 0;
	int level, brick[3] = {};
	unsigned long long left;
	float reached = 0; // no cell that is left is nearer

	METHOD CellWalk(const CellTree &tree, const Sight &s, unsigned long long *above) : tree(tree), above(above), level(tree.levelCount) {
		float farthest = 1;
		UNROLL for (int i = 0; i < 3; i++) {
			origin[i] = (float)((s.eye[i] - tree.corner[i] + s.origin[i]) * tree.perUnit), pace[i] = s.roughPace(i);
			farthest = fmaxf(fabsf(origin[i]), farthest);
			if (s.dir[i] < 0) mirror |= 3 << 2 * i;
		}
		UNROLL for (int i = 0; i < 3; i++) margin[i] = MARGIN * (fabsf(origin[i]) + tree.size[i] + MARGIN * farthest) * fabsf(pace[i]);
		left = 1ull << mirror; // the top brick is the first part of one above it
	}

	// The parts of the brick that the ray may touch from the eye up to a depth, mirrored.
	METHOD unsigned long long touched(float limit) const {
		float in[3][4], out[3][4];
		UNROLL for (int i = 0; i < 3; i++)
			UNROLL for (int n = 0; n <= 4; n++) {
				unsigned plane = (unsigned)(4 * brick[i] + (mirror >> 2 * i & 1 ? 4 - n : n)) << 2 * level;
				float t = (tree.roughPlanes[i][atMost(plane, tree.cells[i])] - origin[i]) * pace[i];
				if (n < 4) in[i][n] = t - margin[i];
				if (n > 0) out[i][n - 1] = t + margin[i];
			}
		unsigned xy = 0;
		UNROLL for (int i = 0; i < 4; i++) {
			in[0][i] = fmaxf(in[0][i], 0), out[0][i] = fminf(out[0][i], limit);
			UNROLL for (int j = 0; j < 4; j++)
				if ((in[0][i] <= out[0][i]) & (in[0][i] <= out[1][j]) & (in[1][j] <= out[0][i])) xy |= 1 << (i + 4 * j);
		}
		unsigned long long all = 0;
		UNROLL for (int k = 0; k < 4; k++) {
			unsigned slab = xy;
			UNROLL for (int n = 0; n < 4; n++) {
				if ((in[0][n] > out[2][k]) | (in[2][k] > out[0][n])) slab &= ~(0x1111 << n);
				if ((in[1][n] > out[2][k]) | (in[2][k] > out[1][n])) slab &= ~(15 << 4 * n);
			}
			all |= (unsigned long long)slab << 16 * k;
		}
		return all;
	}

	METHOD long long place() const { return ((long long)brick[2] * tree.levels[level].dims[1] + brick[1]) * tree.levels[level].dims[0] + brick[0]; }

	// Finds the next cell that may have something no deeper than limit, and reports whether there is one.
	METHOD bool next(float limit, int (&cell)[3]) {
		if (reached > limit) return false;
		for (;;) {
			while (left == 0) {
				if (level == tree.levelCount) return false;
				left = above[++level];
				UNROLL for (int i = 0; i < 3; i++) brick[i] >>= 2;
			}
			const unsigned bit = (__ffsll(left) - 1) ^ mirror;
			left &= left - 1;
			UNROLL for (int i = 0; i < 3; i++) cell[i] = 4 * brick[i] + (bit >> 2 * i & 3);
			if (level == 0) return true;
			above[level--] = left;
			UNROLL for (int i = 0; i < 3; i++) brick[i] = cell[i];
			left = mirrored(tree.levels[level].masks[place()], mirror) & touched((float)(limit * tree.perUnit));
		}
	}

	// The exact way through the cell that next has found. Any later cell lies beyond one of its far planes.
	METHOD Passage pass(const Sight &s, const int (&cell)[3]) {
		double in[3], out[3];
		UNROLL for (int i = 0; i < 3; i++) {
			const int falls = mirror >> 2 * i & 1;
			const double exactPace = 1 / s.dir[i];
			in[i] = (tree.planes[i][cell[i] + falls] - s.eye[i] - s.origin[i]) * exactPace;
			out[i] = (tree.planes[i][cell[i] + 1 - falls] - s.eye[i] - s.origin[i]) * exactPace;
		}
		const Passage way = {vec(in), vec(out), greatestOf(vec(in)), leastOf(vec(out))};
		reached = (float)way.leave;
		return way;
	}
};

DEVICE unsigned idOf(const LatticeAxis (&axes)[3], const int (&cell)[3]) {
	return cellID(axes[0].first + cell[0], axes[1].first + cell[1], axes[2].first + cell[2], axes[0].whole, axes[1].whole);
}
