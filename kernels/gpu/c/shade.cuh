// Ambient occlusion and shadows: package shade, operation for operation. Lengths are in pixels.
#pragma once
#include "composite.cuh"

#define NOTHING __uint_as_float(0x7fffffff)

// The depths of a view, as heights or as a shadow map.
DEVICE void mapPixel(const MapParams &p, int x, int y) {
	const Rect &r = p.dst.rect;
	float z = nearestDepth(p.opaque, x, y);
	if (!p.shadows) z = z == INF ? NOTHING : p.orthographic ? -z : 1 / z;
	else if (x == r.x0 || y == r.y0 || x == r.x1 - 1 || y == r.y1 - 1) z = INF;
	pixelAt<float>(p.dst, x, y) = z;
}

struct Lit {
	float slopeX, slopeY, light;
};

// What turns differences from a height into pixels.
DEVICE float scaleAt(const Relief &r, float height) { return r.perPixel / (height * r.perspective + r.orthographic); }

DEVICE float slopeOf(float before, float after) {
	const float steepest = 32, cliff = 3, slope = fabsf(before) < fabsf(after) || after != after ? before : after;
	return slope != slope || (before > cliff && after < -cliff) ? 0 : clamp(slope, -steepest, steepest);
}

DEVICE float elevation(float rise, float distance) { return rise / (fabsf(rise) + distance); }

DEVICE float dot3(const float (&a)[3], float x, float y, float z) { return a[0] * x + a[1] * y + a[2] * z; }

// A pixel's tangent plane in the shadow map.
struct Receiver {
	const LightParams &p;
	float x, y, depth, slopeX, slopeY;

	METHOD float gap(const DiscSpot &s, float radius) const {
		const Lamp &l = p.lamp;
		const int column = (int)(clamp(x + s.x * radius, 0.0f, l.lastX) + 0.5f), row = (int)(clamp(y + s.y * radius, 0.0f, l.lastY) + 0.5f);
		const float plane = depth + ((float)column - x) * slopeX + ((float)row - y) * slopeY;
		return plane - p.shadows[row * l.width + column] * l.perPixel - s.radius * radius * 0.5f;
	}
};

struct Lighting {
	const LightParams &p;
	int x, y;
	Ptr<float> heights; // at the pixel
	float h, scale;
	Lit lit;

	// The share of the sky that is seen.
	METHOD float sky() const {
		const Ptr<HorizonWalk> walks = p.horizons + DIRECTIONS * (y % p.phases * p.phases + x % p.phases);
		const Ptr<float> around = p.surroundings + (y / p.phases * p.surroundingsWidth + x / p.phases);
		const float level = fabsf(h * scale) * 0x1p-21f + 0.25f;
		float lost = 0, all = 0;
		ROLLED for (int d = 0; d < DIRECTIONS; d++) {
			const HorizonWalk &w = walks[d];
			const float slope = lit.slopeX * w.x + lit.slopeY * w.y, ground = elevation(slope, 1);
			float horizon = ground;
			UNROLL for (int n = 0; n < NEAR_STEPS + FAR_STEPS; n++) {
				const HorizonStep &s = w.steps[n];
				const float rise = ((n < NEAR_STEPS ? heights : around)[s.offset] - h) * scale + (lit.slopeX * s.backX + lit.slopeY * s.backY - level);
				const float seen = elevation(rise, s.distance);
				horizon = atLeast(atMost(horizon + (1 - seen) * s.thickness, seen), horizon);
			}
			const float open = 1 - ground, share = (horizon - ground) / open, weight = atLeast(1 - open * 1.57079632679489662f * slope, 0.0f);
			lost += share * share * (3 - (share + share)) * weight, all += weight;
		}
		return 1 - lost / all;
	}

	// The share of the light that shadows leave.
	METHOD float unshadowed() const {
		const float spread = 0.08f, direct = 0.5f, fullest = 0.8f, grazing = 0.15f;
		const Lamp &l = p.lamp;
		const Relief &r = p.relief;
		const float u = (float)((2 * (x % p.phases) + 1 - p.width) * p.halfPixel) + (float)(x / p.phases) * p.uStep, v = (float)((p.height - 2 * y - 1) * p.halfPixel);
		const float width = 1 / (h * r.perspective + r.orthographic), depth = width * r.perspective - h * r.orthographic;
		const float right = lit.slopeX, up = -lit.slopeY, forward = 1 - (right * u + up * v) * r.perspective;
		const float length = sqrtf(right * right + up * up + forward * forward), along = dot3(l.turn[2], right, up, forward);
		const float perAlong = -1 / atLeast(along, length * grazing), cosine = atLeast(along / length, 0.0f);
		float place[3];
		UNROLL for (int i = 0; i < 3; i++) place[i] = dot3(l.turn[i], u * width, v * width, depth) * l.perPixel + l.eye[i];
		const Receiver plane = {p, place[0], place[1], place[2] - l.clearance, dot3(l.turn[0], right, up, forward) * perAlong, dot3(l.turn[1], right, up, forward) * perAlong};
		const Ptr<DiscSpot> spots = p.discs + (PROBES + SAMPLES) * (y % 4 * 4 + x % 4);
		float gaps = 0, found = 0, covered = 0;
		ROLLED for (int n = 0; n < PROBES; n++) {
			const float gap = plane.gap(spots[n], l.widest);
			if (gap * (2 * spread) > spots[n].radius * l.widest) gaps += gap, found++;
		}
		if (found == 0) return 1;
		const float radius = atMost(gaps / found * spread + 1, l.widest), share = atMost(cosine + cosine, fullest) * direct;
		ROLLED for (int n = PROBES; n < PROBES + SAMPLES; n++) covered += clamp(plane.gap(spots[n], radius), 0.0f, 1.0f);
		return 1 - covered * (1.0f / SAMPLES) * (share / (share + (1 - direct)));
	}
};

// Threads are dealt out over each 32×16 pixels so that a warp's all have the same part of the pattern.
// They then read the same steps, and neighboring pixels of the surroundings.
DEVICE void lightPixel(const LightParams &p, int column, int row) {
	row -= p.rect.y0;
	const int x = (column & ~31) | (column & 7) << 2 | (column >> 3 & 3), y = p.rect.y0 + ((row & ~15) | (row & 3) << 2 | (row >> 2 & 3));
	if (!contains(p.dst.rect, x, y)) return;
	const Tile &all = p.relief.heights;
	const int down = all.rect.x1 - all.rect.x0;
	const Ptr<float> heights = all.pixels.as<float>() + ((long long)(y - all.rect.y0) * down + (x - all.rect.x0));
	const float h = heights[0], scale = scaleAt(p.relief, h);
	if (h != h) return;
	Lighting l = {p, x, y, heights, h, scale, {slopeOf((h - heights[-1]) * scale, (heights[1] - h) * scale), slopeOf((h - heights[-down]) * scale, (heights[down] - h) * scale), 1}};
	if (p.surroundings) l.lit.light = l.sky();
	if (p.shadows) l.lit.light *= l.unshadowed();
	pixelAt<Lit>(p.dst, x, y) = l.lit;
}

// The mean light of a pixel's neighbors on the same surface: along its row or, with Down, of those means along its column.
template <bool Down> DEVICE float blurred(const DarkenParams &p, int x, int y) {
	const float h = pixelAt<float>(p.relief.heights, x, y), scale = scaleAt(p.relief, h);
	const Lit own = pixelAt<Lit>(p.lights, x, y);
	float sum = 0, weights = 0;
	ROLLED for (int n = 0; n < 5; n++) {
		const int step = n == 0 ? 0 : n < 3 ? n - 3 : n - 2, atX = Down ? x : x + step, atY = Down ? y + step : y;
		const bool outer = step == -2 || step == 2;
		const float off = (pixelAt<float>(p.relief.heights, atX, atY) - h) * scale - (Down ? own.slopeY : own.slopeX) * (float)step;
		const float weight = n == 0 ? 1 : (outer ? 0.5f : 1) - fabsf(off) * (outer ? 0.5f / 3 : 1.0f / 3);
		if (!(weight > 0)) continue;
		if constexpr (Down) sum += weight * blurred<false>(p, atX, atY);
		else sum += weight * pixelAt<Lit>(p.lights, atX, atY).light;
		weights += weight;
	}
	return atMost(sum / weights, 1.0f);
}

DEVICE void darkenPixel(const DarkenParams &p, int x, int y) {
	const Hit hit = nearestOf(p.strip, x, y);
	const float light = hit.depth < INF && p.lit[hit.color >> 24] ? blurred<true>(p, x, y) : 1;
	pixelAt<Pixel>(p.dst, x, y) = {0, 0, 0, (unsigned short)(int)((1 - light) * 65535)};
}

KERNEL(mapDepths, MapParams, mapPixel)
KERNEL(findLight, LightParams, lightPixel)
KERNEL(darken, DarkenParams, darkenPixel)
