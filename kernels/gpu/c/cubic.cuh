// surface/cubic.go: where a ray meets a level of a cell's trilinear field.
#pragma once
#include "surface.cuh"

struct Cubic {
	double c0, c1, c2, c3;

	METHOD double at(double s) const { return c0 + s * (c1 + s * (c2 + s * c3)); }
	METHOD double slope(double s) const { return c1 + s * (2 * c2 + s * 3 * c3); }

	// How often the Bézier control polygon changes sign.
	METHOD int crossings() const {
		bool a = c0 < 0, b = 3 * c0 + c1 < 0, c = 3 * c0 + 2 * c1 + c2 < 0, d = at(1) < 0;
		return (a != b) + (b != c) + (c != d);
	}

	// Where the slope is zero, in order. A turn that does not exist is NaN or infinite.
	METHOD void turns(double &first, double &second) const {
		double q = -(c2 + copysign(sqrt(c2 * c2 - 3 * c3 * c1), c2)), a = q / (3 * c3), b = c1 / q;
		first = b < a ? b : a, second = b < a ? a : b;
	}

	METHOD double root(double lo, double hi) const {
		double first = at(lo), last = at(hi), s = lo + (hi - lo) * first / (first - last);
		for (int i = 0; i < 32; i++) {
			double value = at(s), next = s - value / slope(s);
			if (fabs(next - s) < 1e-3 && next >= lo && next <= hi) return next;
			if ((value < 0) == (first < 0)) lo = s;
			else hi = s;
			s = next > lo && next < hi ? next : (lo + hi) / 2;
		}
		return s;
	}
};

// The field at p + s·d, given its values at the corners, x fastest.
DEVICE Cubic along(const double (&v)[8], Vec p, Vec d) {
	double x = v[1] - v[0], y = v[2] - v[0], z = v[4] - v[0];
	double fxy = (v[3] - v[2]) - x, fxz = (v[5] - v[4]) - x, fyz = (v[6] - v[4]) - y, xyz = (v[7] - v[6] - (v[5] - v[4])) - fxy;
	double xy = fxy + xyz * p.z, xz = fxz + xyz * p.y, yz = fyz + xyz * p.x;
	Vec slope = {x + fxz * p.z + xy * p.y, y + fyz * p.z + xy * p.x, z + fyz * p.y + xz * p.x};
	return {v[0] + z * p.z + (y + fyz * p.z) * p.y + slope.x * p.x, dot(slope, d), xy * d.x * d.y + (xz * d.x + yz * d.y) * d.z, xyz * d.x * d.y * d.z};
}
