// Code generated from package scene by 'go test ./viewer/field -run EveryKey -update'. DO NOT EDIT.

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
 * @property {string} [method]
 * @property {number} [line_width]
 * @property {boolean | number | string | Record<string, number>} [radius]
 * @property {number} [radius_scale]
 * @property {boolean | number | string | Record<string, number>} [bonds]
 * @property {number} [bond_radius]
 * @property {[number, number, number]} [bond_color]
 * @property {[number, number, number]} [replicate]
 * @property {boolean | number | string | Record<string, number>} [edges]
 * @property {number} [feature_angle]
 * @property {[number, number, number]} [edge_color]
 * @property {[[number, number, number], [number, number, number]]} [clip]
 * @property {[number, number]} [threshold]
 * @property {string} [threshold_field]
 */

/**
 * @typedef {object} FilterKeys
 * @property {string} filter
 * @property {string} [from]
 * @property {string} [field]
 * @property {number} [value]
 * @property {number[]} [values]
 * @property {number} [levels]
 * @property {[number, number]} [range]
 * @property {[number, number, number]} [origin]
 * @property {[number, number, number]} [normal]
 * @property {[number, number, number]} [center]
 * @property {number} [radius]
 * @property {[[number, number, number], [number, number, number]]} [box]
 * @property {boolean} [invert]
 * @property {number} [scale]
 * @property {Seeds} [seeds]
 * @property {number} [length]
 * @property {string} [direction]
 * @property {number} [step]
 * @property {number} [count]
 * @property {[number, number, number]} [dims]
 * @property {number} [resolution]
 * @property {string[]} [fields]
 * @property {string} [method]
 */

/**
 * @typedef {object} Seeds
 * @property {[number, number, number][]} [points]
 * @property {[number, number, number]} [start]
 * @property {[number, number, number]} [end]
 * @property {[number, number, number]} [origin]
 * @property {[number, number, number]} [normal]
 * @property {number} [width]
 * @property {[number, number, number]} [center]
 * @property {number} [radius]
 * @property {number} [count]
 */

export {};
