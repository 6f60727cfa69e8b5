// Moving a camera. Each function returns a new one. Screen distances are shares of the picture's height,
// from its middle, with y upwards.

import { clamp } from "./numbers.js";

/** @import {Box, Camera, Pair, Vec} from "./types.js" */

/** @type {(a: Vec, b: Vec, times?: number) => Vec} */
export const add = (a, b, times = 1) => [a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]];
/** @type {(a: Vec, b: Vec) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vec, b: Vec) => Vec} */
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @type {(a: Vec, times: number) => Vec} */
const scale = (a, times) => add([0, 0, 0], a, times);
/** @type {(a: Vec) => Vec} */
export const unit = (a) => scale(a, 1 / Math.hypot(...a));
/** @type {(axis: number, length?: number) => Vec} */
export const along = (axis, length = 1) => [axis === 0 ? length : 0, axis === 1 ? length : 0, axis === 2 ? length : 0];
/** @type {(box: Box) => number} */
export const diagonal = ([low, high]) => Math.hypot(...add(high, low, -1)) || 1;

/** @param {Camera} camera */
export function frame(camera) {
  const arm = add(camera.eye, camera.look_at, -1);
  const [back, distance] = [unit(arm), Math.hypot(...arm)];
  const right = unit(cross(camera.up, back));
  const slope = 2 * Math.tan((camera.fov * Math.PI) / 360);
  return { back, right, up: cross(back, right), distance, slope, height: slope * distance };
}

/**
 * The direction to a light above the camera's left shoulder, which is where shadows are cast from unless one is given.
 * @param {Camera} camera
 * @returns {Vec}
 */
export function keyLight(camera) {
  const { back, right, up } = frame(camera);
  const [x, y, z] = add(add(back, right, -0.5), up, 0.55).map((part) => Number(part.toFixed(2)));
  return [x, y, z];
}

/**
 * Turns about the camera's up, as on a turntable, so that the horizon stays level.
 * @param {Camera} camera
 * @param {Pair} by
 * @returns {Camera}
 */
export function orbit(camera, [dx, dy]) {
  const radians = 3.5;
  const steepest = Math.PI / 2 - 0.002;
  const { back, right, distance } = frame(camera);
  const pole = unit(camera.up);
  const elevation = clamp(Math.asin(clamp(dot(back, pole), -1, 1)) - radians * dy, -steepest, steepest);
  const level = add(scale(cross(right, pole), Math.cos(radians * dx)), right, -Math.sin(radians * dx));
  return { ...camera, eye: add(camera.look_at, add(scale(level, Math.cos(elevation)), pole, Math.sin(elevation)), distance) };
}

/**
 * Slides the picture.
 * @param {Camera} camera
 * @param {Pair} by
 */
export function pan(camera, [dx, dy]) {
  const { right, up, height } = frame(camera);
  return centre(camera, add(add(camera.look_at, right, -dx * height), up, -dy * height));
}

/**
 * Looks at a point, and turns about it from now on.
 * @param {Camera} camera
 * @param {Vec} point
 * @returns {Camera}
 */
export function centre(camera, point) {
  return { ...camera, look_at: point, eye: add(point, add(camera.eye, camera.look_at, -1)) };
}

/**
 * Magnifies about a place in the picture, within what suits data of a given size.
 * @param {Camera} camera
 * @param {number} factor
 * @param {Pair} about
 * @param {number} size
 * @returns {Camera}
 */
export function zoom(camera, factor, [x, y], size) {
  const { back, distance, slope, height } = frame(camera);
  factor = height / clamp(height / factor, Math.min(height, size * 1e-5), Math.max(height, size * 50));
  const moved = pan(camera, [x * (1 / factor - 1), y * (1 / factor - 1)]);
  // With parallel rays, coming nearer would only put data behind the eye.
  if (camera.orthographic) return { ...moved, fov: (Math.atan(slope / factor / 2) * 360) / Math.PI };
  return { ...moved, eye: add(moved.look_at, back, distance / factor) };
}

/**
 * Switches between perspective and parallel rays, and keeps the size of what is looked at.
 * @param {Camera} camera
 * @param {number} size of the data
 * @returns {Camera}
 */
export function switchProjection(camera, size) {
  const { back, height } = frame(camera);
  const distance = camera.orthographic ? height / (2 * Math.tan(Math.PI / 12)) : 10 * Math.max(size, height);
  const fov = (Math.atan(height / distance / 2) * 360) / Math.PI;
  return { ...camera, orthographic: !camera.orthographic, fov, eye: add(camera.look_at, back, distance) };
}

/**
 * Returns where a point is in the picture, or nothing if it is behind the eye.
 * @param {Camera} camera
 * @param {Vec} point
 * @returns {Pair | undefined}
 */
export function project(camera, point) {
  const { back, right, up, slope, height } = frame(camera);
  const offset = add(point, camera.eye, -1);
  const depth = -dot(offset, back);
  const span = camera.orthographic ? height : slope * depth;
  return depth > 0 ? [dot(offset, right) / span, dot(offset, up) / span] : undefined;
}

/**
 * Returns where the ray through a place in the picture meets a plane, or nothing if it runs almost along it.
 * @param {Camera} camera
 * @param {Pair} place
 * @param {Vec} origin
 * @param {Vec} normal of length 1
 * @returns {Vec | undefined}
 */
export function unproject(camera, [x, y], origin, normal) {
  const { back, right, up, slope, height } = frame(camera);
  const aside = add(scale(right, x), up, y);
  const [start, way] = camera.orthographic ? [add(camera.eye, aside, height), scale(back, -1)] : [camera.eye, add(scale(aside, slope), back, -1)];
  const distance = dot(add(origin, start, -1), normal) / dot(way, normal);
  return Math.abs(dot(way, normal)) > 0.02 && distance > 0 ? add(start, way, distance) : undefined;
}

/** @type {(box: Box) => Vec} */
export const middle = ([low, high]) => scale(add(low, high), 0.5);
/** @type {(box: Box) => Vec} */
export const sides = ([low, high]) => add(high, low, -1);

/** @type {(a: Box, b: Box) => Box} */
export const union = (a, b) => /** @type {Box} */ ([a[0].map((x, axis) => Math.min(x, b[0][axis])), a[1].map((x, axis) => Math.max(x, b[1][axis]))]);
