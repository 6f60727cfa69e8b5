// surface/spheres.go, tubes.go, triangle.go and segment.go. One launch draws a kind of shape from any number of
// patches and periodic images: each ray walks a tree of those sets, and in each that it meets a tree of shapes.
#pragma once
#include "tree.cuh"

// A pixel, and one set of shapes as it sees them.
struct Tracer {
	const Camera &c;
	const ShapeSet &set;
	const Sight &s;
	Canvas &canvas;
	Vec eye; // in the set's own coordinates

	// A point from the eye, along right, up and forward.
	METHOD Vec turn(const float (&point)[3]) const {
		Vec d = vec(point) - eye;
		return {dot(d, vec(c.right)), dot(d, vec(c.up)), dot(d, vec(c.forward))};
	}

	// From a turned point, the ray is (dx, dy, 0) + t·(u, v, 1).
	struct From {
		double dx, dy, u, v;
	};

	METHOD From from(Vec point) const {
		if (c.perspective) return {s.u * point.z - point.x, s.v * point.z - point.y, s.u, s.v};
		return {s.u - point.x, s.v - point.y, 0, 0};
	}

	METHOD void plot(const Sphere &sphere) {
		const Vec center = turn(sphere.center);
		const auto [dx, dy, u, v] = from(center);
		double radius = sphere.radius, a = 1 + u * u + v * v, b = dx * u + dy * v, square = b * b - a * (dx * dx + dy * dy - radius * radius);
		if (square < 0) return;
		double root = sqrt(square), t = (-b - root) / a, side = -1;
		if (center.z + t <= 0) t = (root - b) / a, side = 1; // the eye's plane cuts the front away
		float depth = (float)(center.z + t);
		if (!canvas.open(depth)) return;
		double cosine = side * dot({dx + t * u, dy + t * v, t}, vec(c.turnedLight)) / radius;
		canvas.offer({depth, lit(set.palette, {(float)sphere.color[0], (float)sphere.color[1], (float)sphere.color[2]}, cosine), sphere.id});
	}

	METHOD void plot(const Tube &tube) {
		const double askew = 1e-12, radius = tube.radius;
		const Vec start = turn(tube.line.at[0]), axis = turn(tube.line.at[1]) - start;
		const auto [dx, dy, u, v] = from(start);
		// These are the dot products of the axis, the ray's direction and its origin.
		double aa = dot(axis, axis), ad = axis.x * u + axis.y * v + axis.z, ao = axis.x * dx + axis.y * dy;
		double dd = 1 + u * u + v * v, od = dx * u + dy * v, oo = dx * dx + dy * dy - radius * radius;
		double a = aa * (dd + askew) - ad * ad, b = aa * od - ao * ad, square = b * b - a * (aa * oo - ao * ao);
		if (square < 0) return;
		double along = clamp((ao + (-b - sqrt(square)) / a * ad) / aa, 0.0, 1.0);
		b = od - along * ad, square = b * b - dd * (oo + along * (along * aa - (ao + ao)));
		if (!(square >= 0)) return;
		double t = (-b - sqrt(square)) / dd, first = tube.line.value[0], second = tube.line.value[1];
		double value = set.halved || first == second ? (along > 0.5 ? second : first) : (1 - along) * first + along * second;
		float depth = (float)(start.z + t);
		if (!canvas.open(depth) || value != value) return;
		const Vec light = vec(c.turnedLight);
		double cosine = (along * dot(axis, light) - t * dot({u, v, 1}, light) - dot({dx, dy, 0}, light)) / radius;
		canvas.offer({depth, lit(set.palette, colorOf(set.palette, value), cosine), tube.line.id});
	}

	// Whether the pixel lies outside the rectangle around a triangle's homogeneous corners. A triangle that is seen
	// edge on has weights of mere rounding, and only this keeps those from drawing a whole row.
	METHOD bool beside(const Vec (&corner)[3]) const {
		const Vec z = {corner[0].z, corner[1].z, corner[2].z};
		const double doubt = 1e-3 * c.pixel;
		bool left = true, right = true, below = true, above = true;
		UNROLL for (int i = 0; i < 3; i++) {
			left &= corner[i].x > (s.u + doubt) * z[i], right &= corner[i].x < (s.u - doubt) * z[i];
			below &= corner[i].y > (s.v + doubt) * z[i], above &= corner[i].y < (s.v - doubt) * z[i];
		}
		return left | right | below | above;
	}

	METHOD void plot(const Triangle &t) {
		Vec corner[3] = {turn(t.at[0]), turn(t.at[1]), turn(t.at[2])};
		const Vec depths = {corner[0].z, corner[1].z, corner[2].z};
		if (!c.perspective) corner[0].z = corner[1].z = corner[2].z = 1;
		if (beside(corner)) return;
		const Vec a = cross(corner[1], corner[2]), b = cross(corner[2], corner[0]), d = cross(corner[0], corner[1]);
		Vec weights = Vec{a.y, b.y, d.y} * s.v + Vec{a.z, b.z, d.z} + Vec{a.x, b.x, d.x} * s.u;
		if (dot(corner[0], a) < 0) weights = weights * -1.0;
		if (weights.x < 0 || weights.y < 0 || weights.z < 0) return;
		weights = weights * (1 / (weights.x + weights.y + weights.z));
		float depth = (float)dot(weights, depths);
		if (!canvas.open(depth)) return;
		double value = t.value[1] == t.value[0] && t.value[2] == t.value[0] ? t.value[0] : dot(weights, vec(t.value));
		if (value != value) return;
		Vec normal = vec(t.normal[0]) * weights.x + vec(t.normal[1]) * weights.y + vec(t.normal[2]) * weights.z;
		canvas.offer({depth, lit(set.palette, colorOf(set.palette, value), facing(normal, s.dir, c)), t.id});
	}

	// An end of a line in the picture.
	struct End {
		double u, v, depth, weight, along;
	};

	// The end at a or at b, moved along the line to where that is no nearer than some depth.
	METHOD End endOf(Vec a, Vec b, bool second, double nearest) const {
		Vec at = second ? b : a;
		double along = second;
		if (at.z < nearest) along = (nearest - a.z) / (b.z - a.z), at = towards(a, b, along);
		double weight = c.perspective ? 1 / at.z : 1;
		return {at.x * weight, at.y * weight, at.z, weight, along};
	}

	METHOD void plot(const Stroke &line) {
		const Vec first = turn(line.at[0]), second = turn(line.at[1]), way = vec(line.at[1]) - vec(line.at[0]);
		const double nearest = 1e-6 * atLeast(first.z, second.z);
		if (!(nearest > 0)) return;
		const End a = endOf(first, second, false, nearest), b = endOf(first, second, true, nearest);
		const bool isDot = way.x == 0 && way.y == 0 && way.z == 0;
		const double width = isDot ? set.lineWidth * DOT_WIDTH : set.lineWidth, radius = width / 2 * c.pixel * (1 + 1e-6);
		double du = b.u - a.u, dv = b.v - a.v, square = du * du + dv * dv, u = s.u - a.u, v = s.v - a.v;
		double t = square > 0 ? (u * du + v * dv) / square : 0;
		if (canvas.translucent() && (t < 0 || t > 1)) return;
		t = clamp(t, 0.0, 1.0), u -= t * du, v -= t * dv;
		const double aside = u * u + v * v;
		if (aside > radius * radius) return;
		t = t * b.weight / (t * b.weight + (1 - t) * a.weight);
		double along = towards(a.along, b.along, t), unlifted = towards(a.depth, b.depth, t);
		double value = line.value[1] == line.value[0] ? line.value[0] : (1 - along) * line.value[0] + along * line.value[1];
		float depth = (float)(c.perspective ? unlifted / (1 + width * c.pixel) : unlifted - width * c.pixel);
		if (!canvas.open(depth) || value != value) return;
		const Rgb color = colorOf(set.palette, value);
		const double roundness = 0.8, lengthwise = dot(way, vec(c.light));
		unsigned shown = atMost((set.palette.layer >> 24) + c.unlitShift, 255u) << 24 | (pack(set.palette, color, 1, 0) & 0xffffff);
		if (set.litLines && !isDot) shown = lit(set.palette, color, sqrt((1 - lengthwise * lengthwise / dot(way, way)) * (1 - roundness * (aside / (radius * radius)))));
		canvas.offer({depth, shown, line.id});
	}
};

DEVICE ThinRay rayFor(const void *, const ShapesParams &, const Sight &s) { return ThinRay(s); }
DEVICE WideRay rayFor(const Stroke *, const ShapesParams &p, const Sight &s) { return WideRay(s, p.camera, p.reach); }

template <class Shape> DEVICE void shapes(const ShapesParams &p, int x, int y) {
	Canvas canvas = {p.dst, p.pile, x, y};
	const Sight s = sightOf(p.camera, x, y);
	auto ray = rayFor((const Shape *)nullptr, p, s);
	Visit laterSets[MAX_TREE_DEPTH], laterShapes[MAX_TREE_DEPTH];
	for (TreeWalk sets(p.tree, ray, canvas.limit, laterSets); sets.nextLeaf(ray, canvas.limit); ray.startAt(s.eye + s.origin)) {
		const ShapeSet &set = p.sets[sets.shape(0)];
		Tracer tracer = {p.camera, set, s, canvas, s.eye - vec(set.shift)};
		const Ptr<Shape> all = set.shapes.template as<Shape>();
		ray.startAt(tracer.eye + s.origin);
		for (TreeWalk walk(set.tree, ray, canvas.limit, laterShapes); walk.nextLeaf(ray, canvas.limit);)
			ROLLED for (unsigned i = 0; i < walk.count; i++) tracer.plot(all[walk.shape(i)]);
	}
}

KERNEL(drawSpheres, ShapesParams, shapes<Sphere>)
KERNEL(drawTubes, ShapesParams, shapes<Tube>)
KERNEL(drawTriangles, ShapesParams, shapes<Triangle>)
KERNEL(drawLines, ShapesParams, shapes<Stroke>)
