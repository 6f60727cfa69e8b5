// Code generated from scene.LayerSettings by 'go test ./viewer/field -run EveryKey -update'. DO NOT EDIT.

/**
 * @typedef {object} LayerKeys
 * @property {string} kind
 * @property {string} [source]
 * @property {string} [field]
 * @property {string} [color_by]
 * @property {[number, number, number]} [color]
 * @property {[number, number, number, number][]} [colors]
 * @property {string} [colormap]
 * @property {string} [preset]
 * @property {[number, number]} [range]
 * @property {boolean} [log]
 * @property {boolean} [follow]
 * @property {number[]} [categories]
 * @property {boolean} [colorbar]
 * @property {string} [label]
 * @property {string} [extend]
 * @property {[number, number][]} [extinction]
 * @property {number} [opacity]
 * @property {number} [step]
 * @property {boolean} [shade]
 * @property {boolean} [matte]
 * @property {number} [value]
 * @property {[number, number, number]} [origin]
 * @property {[number, number, number]} [normal]
 * @property {number} [radius]
 * @property {string} [method]
 * @property {number} [line_width]
 * @property {[[number, number, number], [number, number, number]]} [clip]
 * @property {[number, number]} [threshold]
 * @property {string} [threshold_field]
 */

export {};
