// What the server sends and takes. The keys of a view are those of the job file.

/** @typedef {[number, number, number]} Vec */
/** @typedef {[number, number]} Pair */
/** @typedef {[Vec, Vec]} Box */
/** @typedef {[number, number, number, number]} ColorPoint a value or position, then red, green and blue */
/** @typedef {string} Kind one of those that the startup lists */

/** @typedef {{eye: Vec, look_at: Vec, up: Vec, fov: number, orthographic?: boolean}} Camera */

/**
 * @typedef {object} LayerState what the page knows of a layer, and does not send
 * @property {boolean} [hidden] a hidden layer is left out of the view
 * @property {boolean} [held] the user or the job has set colours or opacity, so they are left alone
 */

/** @typedef {import("./keys.js").LayerKeys & LayerState} Layer */

/**
 * @typedef {object} Image
 * @property {Pair} size
 * @property {Vec} [background]
 * @property {boolean} [transparent]
 * @property {number} [antialias]
 * @property {boolean} [ambient_occlusion]
 * @property {boolean} [shadows]
 * @property {Vec} [light]
 * @property {boolean} [annotate]
 * @property {string} [axes]
 * @property {Box} [box]
 * @property {string} [title]
 * @property {number} [font_size] for the job's own size, like dpi
 * @property {number} [dpi]
 */

/** @typedef {import("./keys.js").FilterKeys} FilterKeys */
/** @typedef {{name: string, keys: FilterKeys, output: Source}} Filter with what it makes, as the server last described that */

/** @typedef {{camera: Camera, layers: Layer[], filters: Filter[], line?: Line, image: Image, step: number, keyframes?: Keyframe[], figure?: Figure}} View each filter comes after its input */
/** @typedef {Omit<View, "filters" | "figure"> & {filters: Record<string, FilterKeys>, figure?: Omit<Figure, "shown">, dpi?: number}} SentView */
/** @typedef {{frame: number, eye: Vec, look_at: Vec, up: Vec, fov: number, turn?: number}} Keyframe */
/** @typedef {{title?: string, step?: number, table?: object, camera?: Camera, layers?: Layer[], keyframes?: Keyframe[], axes?: string, box?: Box}} Panel with any other keys of the job's */
/** @typedef {{layout: {columns?: number, widths?: number[], heights?: number[]}, panels: Panel[], shown: number}} Figure the view is that of the panel shown, or of none if all are plots */
/** @typedef {{field: string, label: string}} Field */
/** @typedef {{kind: "line", source?: string, fields: string[], start: Vec, end: Vec, samples?: number}} Line a job's table of that kind */
/** @typedef {{field: string, units?: string, values: (number | null)[]}} Curve its values are evenly spaced from end to end */
/** @typedef {{step: number, curves: Curve[], units?: string, notes?: string[]}} Profile */

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {"volume" | "amr" | "mesh" | "particles"} kind
 * @property {Vec} dims
 * @property {number} points
 * @property {Box} bounds
 * @property {Field[]} fields
 * @property {Field[]} derivatives further fields
 * @property {Field[]} vectors
 * @property {string[]} formats the extensions of its extracts, with the usual one first
 * @property {string[]} filters the kinds that can take it
 * @property {string[]} [kinds] a few keys for a table of radii, if it has types or elements
 * @property {boolean} [periodic] whether it has a simulation cell
 * @property {string} [set] tells it from the other things in its file
 * @property {Kind[]} layers the kinds that can draw it, with the usual one first
 */

/**
 * @typedef {object} Startup
 * @property {string} name
 * @property {string} folder
 * @property {View} view
 * @property {string[]} [notes] what that view leaves out
 * @property {Source[]} sources those that are read
 * @property {Filter[]} made the job's own filters
 * @property {{name: string, keys: (keyof FilterKeys)[]}[]} filters the kinds of filter
 * @property {{name: string, kind: string, about?: string, arrays: string[] | null, chosen: boolean}[]} [contents] what the files hold
 * @property {Record<Kind, {keys: string[], shows_field: boolean}>} kinds keys are those that only some kinds take
 * @property {{name: string, points: ColorPoint[]}[]} colormaps
 * @property {Pair} [size]
 * @property {string} format the extension of the job's pictures
 * @property {number} fps
 * @property {boolean[] | null} fixed for each layer, whether the job sets colours or opacity by the data's values
 * @property {boolean} surveyed whether choices for a series suit all of its steps
 * @property {string} backend
 * @property {number} executors
 */

/** @typedef {{points: number[], inks: string[], width?: number, round?: boolean, behind?: boolean, text?: string, size?: number, italic?: boolean, bold?: boolean, halo?: string}} Shape */

/**
 * @typedef {object} Picture
 * @property {number} serial
 * @property {boolean} draft
 * @property {string} [error]
 * @property {Camera} camera
 * @property {number} index
 * @property {number} step
 * @property {number} [time]
 * @property {string} [time_units]
 * @property {string} [date]
 * @property {number} ms
 * @property {Pair} size
 * @property {Shape[]} [sketch]
 * @property {{name: string, points: number, bounds: Box}[]} extents
 * @property {string[]} [notes]
 */

/** @typedef {{min: number, max: number, counts: number[]}} Histogram */
/** @typedef {{at: Vec, source: string, hit: unknown, units: string[], values: {field: string, value: number | null, units?: string}[]}} ProbeResult */

/** @typedef {{name: string, value: number, min: number, max: number, integer: boolean, pending?: number, locked?: string}} Parameter locked says why it cannot be set now */

/**
 * @typedef {object} Status
 * @property {string} name
 * @property {string} id of this run of the simulation; empty until there is one
 * @property {"waiting" | "running" | "paused" | "ended" | "lost"} state
 * @property {number} step
 * @property {number} time
 * @property {number} ranks
 * @property {boolean} one_way it is an ADIOS2 stream, which cannot be paused
 * @property {number} clients the viewers, jobs and scripts that are attached, this one included
 * @property {boolean} replaying
 * @property {boolean} pausing a pause has been asked for, and has not begun
 * @property {number} steps_owed single steps that have been asked for, and have not been made
 * @property {string} [problem]
 * @property {string} [log_problem]
 * @property {Parameter[]} parameters
 * @property {number[]} steered the latest steps at which a parameter changed
 */

/** @typedef {{steps: number, edition: number}} Length comes first, and when a series changes; steps is 0 for a running simulation */
/** @typedef {[first: number, last: number, min: number | null, max: number | null, gap: boolean]} Interval of steps; gap says that some value was not finite */
/** @typedef {{name: string, recent: Interval[], all: Interval[]}} Scalar */
/** @typedef {{status: Status, scalars: Scalar[] | null}} Report scalars has the intervals that are new on this connection */

export {};
