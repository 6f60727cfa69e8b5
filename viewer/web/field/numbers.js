// Numbers as people read and type them, and scales to lay them out on.

/** @import {Pair} from "./types.js" */

/** Stands for infinity at the end of a clip or a threshold, since JSON has none. */
export const unlimited = Number.MAX_VALUE;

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
  // Rounding 12345 to 12350 would save no room.
  const whole = Math.abs(value) < 1e6 ? Math.floor(Math.log10(Math.abs(value))) + 1 : 1;
  return shortest(Number(value.toPrecision(clamp(Math.max(4 + extra, whole), 1, 15))));
}

/**
 * Writes a number in full, unless it has the endless digits of something computed.
 * @param {number} value
 * @param {number} [span] see format
 */
export function spell(value, span = value) {
  if (Math.abs(value) === unlimited) return value < 0 ? "-inf" : "inf";
  if (Number.isSafeInteger(value)) return shortest(value);
  const tidy = Number(value.toPrecision(15));
  return tidy === Number(value.toPrecision(12)) ? shortest(tidy) : format(value, Math.min(Math.abs(span), Math.abs(value)) / 100);
}

/** @param {number} value */
function shortest(value) {
  const [plain, scientific] = [String(value), value.toExponential().replace("e+", "e")];
  const ordinary = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6);
  return ordinary || plain.length < scientific.length ? plain : scientific;
}

/**
 * Reads a typed number, or returns NaN. A comma is refused, since 1,500 has two meanings.
 * @param {string} text
 * @param {boolean} [open] whether inf and -inf are allowed
 */
export function parse(text, open = false) {
  const plain = text.replaceAll("−", "-");
  const value = Number(open ? plain.replace(/inf(inity)?/i, String(unlimited)) : plain);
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

/**
 * @param {string} number
 * @param {string} [units]
 */
export const withUnits = (number, units) => (units ? `${number} ${units}` : number);
