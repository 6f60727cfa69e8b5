// The ray marcher: volume/rays.go and plain.go, with empty space skipped ray by ray.
#pragma once
#include "sample.cuh"
#include "veils.cuh"

// Steps are looked over in spans of these lengths. A look costs about as much as one sample.
// Spans begin at multiples of their length, which keeps the rays of a warp at one depth.
enum { LONG_SPAN = 64, SHORT_SPAN = 8 };

#define LAST_HALVING 11.0f
#define MOST_STEPS 4194307.0f

// A pixel's ray between two depths.
DEVICE Ray aim(const Field &f, const Rays &r, int x, int y, float near, float far) {
	float px = (float)(2 * x + 1 - r.width), py = (float)(r.height - 2 * y - 1);
	float tangent2 = fmaf(px, px, py * py) * r.spread, stretch = sqrtf(tangent2 + 1);
	float lag = -(tangent2 * r.anchor / fmaf(stretch, stretch, stretch));
	Ray line;
	line.from = near == -INF ? 0 : atLeast(fmaf(near - r.near, r.perUnit, -lag) * stretch, 0.0f);
	line.to = atMost(fmaf(far - r.near, r.perUnit, -lag) * stretch, INF);
	UNROLL for (int i = 0; i < 3; i++) {
		const Fan &fan = r.fans[i];
		const Axis &a = f.axes[i];
		float slant = fmaf(px, fan.stepX, fmaf(py, fan.stepY, fan.step));
		float start = line.start[i] = fmaf(lag, slant, fmaf(px, fan.startX, fmaf(py, fan.startY, fan.start)));
		float step = line.step[i] = slant / stretch;
		if (fabsf(step) < 1e-20f) step = 1e-20f;
		bool falls = step < 0;
		float pace = 1 / step;
		line.from = atLeast(((falls ? a.leave : a.enter) - start) * pace, line.from);
		line.to = atMost(((falls ? a.enter : a.leave) - start) * pace, line.to);
		line.from = atLeast(ceilf(fmaf((falls ? fan.falling[0] : fan.rising[0]) - start, pace, -0.5f)), line.from);
		line.to = atMost(ceilf(fmaf((falls ? fan.falling[1] : fan.rising[1]) - start, pace, -0.5f)), line.to);
	}
	return line;
}

enum Shows { NONE, SOME, ALL };

// How many of the macrocells around steps from to to may show. Rounded positions still move
// one way along each axis, so the first and last samples bound the rest exactly.
template <class V> DEVICE Shows look(const Field &f, const Ray &r, int from, int to) {
	if (!((float)to > r.from && (float)from < r.to)) return NONE;
	long long lo[3], hi[3], stride = 1;
	unsigned total = 1;
	UNROLL for (int i = 0; i < 3; i++) {
		const Axis &a = f.axes[i];
		int first = cellOf<V>(a, position(f, r, i, (float)from + 0.5f)), last = cellOf<V>(a, position(f, r, i, (float)to - 0.5f));
		int least = atMost(atLeast(atMost(first, last) - a.firstOwned, 0) / MACRO_SIZE, a.macrocells - 1);
		int most = atMost(atLeast(atLeast(first, last) - a.firstOwned, 0) / MACRO_SIZE, a.macrocells - 1) + 1;
		lo[i] = least * stride, hi[i] = most * stride;
		total *= most - least;
		stride *= a.macrocells + 1;
	}
	unsigned count = 0;
	UNROLL for (int corner = 0; corner < 4; corner++) {
		Ptr<unsigned> row = f.sums + ((corner & 1 ? hi[1] : lo[1]) + (corner & 2 ? hi[2] : lo[2]));
		unsigned across = row[hi[0]] - row[lo[0]];
		count += corner == 0 || corner == 3 ? across : -across;
	}
	return count == 0 ? NONE : count == total ? ALL : SOME;
}

DEVICE Pixel quantized(const float (&color)[3], float clear) {
	const auto level = [&](float x) { return (unsigned short)fmaf(clamp(x, 0.0f, 1 - clear), 65535, 0.5f); };
	return {level(color[0]), level(color[1]), level(color[2]), level(1)};
}

// One pixel's way through all the fields, and the light that it has gathered.
template <class V> struct March {
	const Field *all;
	int count;
	Ray *rays; // several must lie in local memory, and as a member they would take the rest there too
	float level = 0, clear = 1, color[3] = {};

	METHOD int fields() const { return V::most == 1 ? 1 : count; }
	METHOD bool open() const { return level > -LAST_HALVING; }

	METHOD Shows shows(int from, int to) const {
		Shows most = NONE;
		for (int i = 0; i < fields(); i++) most = atLeast(look<V>(all[i], rays[i], from, to), most);
		return most;
	}

	METHOD Sample mixed(float k) const {
		Sample sum = {};
		for (int i = 0; i < fields(); i++) {
			Sample s = lengthOf(rays[i], k) > 0 ? sample<V>(all[i], rays[i], k, valueAt<V>(all[i], rays[i], k)) : Sample{};
			if (i == 0) {
				sum = s;
				continue;
			}
			sum.density += s.density;
			float share = atLeast(s.density / sum.density, 0.0f);
			UNROLL for (int c = 0; c < 3; c++) sum.color[c] = between(sum.color[c], s.color[c], share);
		}
		return sum;
	}

	METHOD void gather(const Sample &s) {
		if (!(s.density > 0)) return;
		level = fmaxf(level - s.density, -LAST_HALVING);
		float left = roughExp2(level);
		UNROLL for (int c = 0; c < 3; c++) color[c] = fmaf(clear - left, s.color[c], color[c]);
		clear = left;
	}

	METHOD void take(int from, int to) {
		ROLLED for (float k = (float)from; k < (float)to && open(); k++) gather(mixed(k));
	}

	METHOD void cross(int first, int last) {
		for (int span = first / LONG_SPAN * LONG_SPAN; span < last && open(); span += LONG_SPAN) {
			Shows coarse = shows(atLeast(span, first), atMost(span + LONG_SPAN, last));
			for (int part = span; coarse != NONE && part < span + LONG_SPAN && open(); part += SHORT_SPAN) {
				int from = atLeast(part, first), to = atMost(part + SHORT_SPAN, last);
				if (from < to && (coarse == ALL || shows(from, to) != NONE)) take(from, to);
			}
		}
	}

	// raysOf gives the view as a field sees it.
	template <class RaysOf> METHOD void follow(RaysOf raysOf, int x, int y, float near, float far) {
		float from = MOST_STEPS, to = 0;
		for (int i = 0; i < fields(); i++) {
			const Ray r = rays[i] = aim(all[i], raysOf(i), x, y, near, far);
			if (r.from < r.to) from = atMost(floorf(r.from), from), to = atLeast(ceilf(r.to), to);
		}
		cross((int)from, (int)atMost(to, MOST_STEPS));
	}

	// volume/veiled.go: goes from sheet to sheet, and has each stretch seen through those before it.
	template <class RaysOf> METHOD void followVeiled(RaysOf raysOf, int x, int y, float far, Veils veils) {
		Veil front;
		for (bool more = true; more && open();) {
			Veil next = front;
			more = veils.add(next);
			const float clearBefore = clear, before[3] = {color[0], color[1], color[2]};
			follow(raysOf, x, y, front.depth, more ? atMost(next.depth, far) : far);
			UNROLL for (int c = 0; c < 3; c++) color[c] = before[c] + (front.passed * (color[c] - before[c]) + front.color[c] * (clearBefore - clear));
			front = next;
		}
	}

	METHOD Pixel pixel() const { return quantized(color, clear); }
};

template <class V> DEVICE void march(const MarchParams &p, int x, int y) {
	Ray rays[V::most];
	March<V> m = {p.fields, p.count, rays};
	const auto raysOf = [&](int i) -> const Rays & { return p.fields[i].rays; };
	if constexpr (V::veiled) m.followVeiled(raysOf, x, y, depthAt(p.far, x, y), {p.sheets, pixelCode(x, y)});
	else m.follow(raysOf, x, y, -INF, depthAt(p.far, x, y));
	pixelAt<Pixel>(p.dst, x, y) = m.pixel();
}

KERNEL(marchSimple, MarchParams, (march<SimpleField<false, false>>))
KERNEL(marchShaded, MarchParams, (march<SimpleField<true, false>>))
KERNEL(marchNarrow, MarchParams, (march<SimpleField<false, true>>))
KERNEL(marchNarrowShaded, MarchParams, (march<SimpleField<true, true>>))
KERNEL(marchVeiled, MarchParams, march<VeiledField>)
KERNEL(marchAny, MarchParams, march<AnyFields>)
