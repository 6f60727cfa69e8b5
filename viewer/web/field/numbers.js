// Numbers as people read and type them, and scales to lay them out on.

/** @import {Pair} from "./types.js" */

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * Writes a number briefly.
 * @param {number} value
 * @param {number} [span] the size of the differences that must show; by default the value's own
 */
export function format(value, span = value) {
  if (value === 0 || !Number.isFinite(value)) return String(value);
  if (Math.abs(value) < Math.abs(span) / 1e4) return "0";
  const extra = span ? Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(Math.abs(span))) : 0;
  const rounded = Number(value.toPrecision(clamp(4 + extra, 1, 15)));
  return Math.abs(rounded) >= 1e6 || Math.abs(rounded) < 1e-3 ? rounded.toExponential().replace("e+", "e") : String(rounded);
}

/**
 * Reads a typed number, or returns NaN. A comma is refused, since 1,500 has two meanings.
 * @param {string} text
 */
export function parse(text) {
  const value = Number(text.replace("−", "-"));
  return text.trim() !== "" && Number.isFinite(value) ? value : NaN;
}

/** Places the values between two ends at positions from 0 to 1, evenly or by their logarithm. */
export class Scale {
  /**
   * @param {Pair} ends
   * @param {boolean} [log]
   */
  constructor([low, high], log = false) {
    this.low = low;
    this.high = high;
    this.log = log;
  }

  /** @param {number} value */
  position(value) {
    const { low, high } = this;
    return (this.log ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low)) || 0;
  }

  /** @param {number} position */
  value(position) {
    const { low, high } = this;
    return this.log ? low * (high / low) ** position : low + (high - low) * position;
  }

  /**
   * The value at a position, without the digits that a mouse cannot mean, and never past the ends.
   * @param {number} position
   */
  rounded(position) {
    if (position <= 0 || position >= 1) return position <= 0 ? this.low : this.high;
    const value = this.value(position);
    return clamp(Number(format(value, this.log ? Math.min(value, this.high - this.low) : this.high - this.low)), this.low, this.high);
  }
}
