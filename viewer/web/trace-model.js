// What the trace panel shows, shared by its parts. Times are nanoseconds since the first event.

/**
 * @typedef {object} Info
 * @property {number} run changes when another recording takes this one's place
 * @property {string} id tells the trace from others, across reloads
 * @property {number} ranks
 * @property {number} duration
 * @property {number} playFrom the end of MPI_Init
 * @property {number} playTo the start of MPI_Finalize, or the end of a trace that has not finished
 * @property {number} events
 * @property {boolean} growing
 * @property {boolean} synthetic
 * @property {string[]} problems
 * @property {{name: string, family: string, colour: string, calls: number}[]} functions
 * @property {{name: string, size: number, members: string}[]} comms
 */

/** @typedef {{start_s: number, end_s: number, pattern: string, reason: string}} Phase */
/**
 * @typedef {object} Report
 * @property {Phase[]} phases
 * @property {{rank: number, host: string, lost_s: number}[]} late
 * @property {string} [headline]
 * @property {string} [verdict]
 * @property {import("./trace-tables.js").Table[]} [tables]
 */

/**
 * As tables.Choice: what the pictures show of a row.
 * @typedef {object} Choice
 * @property {string} [function]
 * @property {string[]} [sites]
 * @property {number[]} [marked]
 * @property {number[]} [causes]
 * @property {number} [rank]
 * @property {{name: string, from: number, to: number}} [moment]
 */

/**
 * As animate.View: zero shows everything.
 * @typedef {object} View
 * @property {number} firstRank
 * @property {number} endRank
 * @property {number} from
 * @property {number} to
 * @property {string[]} hidden
 * @property {number[]} comms
 * @property {number} shortest
 * @property {number} longest
 * @property {number} split
 * @property {string} function
 * @property {string[]} sites
 * @property {number[]} marked
 * @property {number[]} causes
 */

/** @typedef {{sidebar: boolean, timeline: boolean, tables: boolean}} Panes */
/** @typedef {{id: string, view: View, choice?: Choice, panes?: Panes, now: number, playing: boolean, live: boolean, speed: number}} Saved */
/** @typedef {"run" | "info" | "report" | "view" | "time" | "panes"} Change */

const secondsToPlay = 20; // the whole of the times shown, at speed 1
const timeUnits = ["ns", "µs", "ms", "s"];
const fadeSeconds = 0.5;
const liveLag = 0.6e9; // behind the latest event, so that the picture moves evenly between snapshots
const neighbours = 8; // shown on each side of a rank that is zoomed on
const [mostTimelineRanks, mostCauses, mostMarked] = [64, 4, 12]; // as in animate.View.FewRanks
const noChoice = { function: "", sites: [], marked: [], causes: [] };

export class Model {
  /** @type {Info} */
  info;
  /** @type {Report} */
  report = { phases: [], late: [] };
  /** @type {View} */
  view = { firstRank: 0, endRank: 0, from: 0, to: 0, hidden: [], comms: [], shortest: 0, longest: 0, split: 0, ...noChoice };
  /** @type {Choice | undefined} */
  choice;
  /** @type {Panes} */
  panes = { sidebar: true, timeline: true, tables: true };
  /** How many reports on this run have come. Each changes the pictures' marks. */
  reports = 0;
  now;
  playing = true;
  /** A multiple of the usual speed, or 0 for real time. */
  speed = 1;
  /** Whether it keeps up with a growing recording. */
  live;
  #events = new EventTarget();

  /** @param {Info} info */
  constructor(info) {
    this.info = info;
    this.now = info.playFrom;
    this.live = info.growing;
  }

  /** @returns {Saved} what the user has chosen, for a reload */
  save() {
    const { view, choice, panes, now, playing, live, speed } = this;
    return { id: this.info.id, view, choice, panes, now, playing, live, speed };
  }

  /**
   * Goes back to what was saved, if that was of this trace and still fits it.
   * @param {Saved | null} saved
   */
  restore(saved) {
    const { id, duration, comms, growing } = this.info;
    if (saved?.id !== id || saved.view.from > duration || saved.view.comms.some((comm) => comm >= comms.length)) return;
    [this.now, this.playing, this.live, this.speed] = [saved.now, saved.playing, saved.live && growing, saved.speed];
    [this.choice, this.panes] = [saved.choice, saved.panes ?? this.panes];
    this.change({ ...saved.view, to: Math.min(saved.view.to, duration) });
  }

  /**
   * Calls a listener now, and after each of the changes.
   * @param {Change[]} changes
   * @param {() => void} listener
   */
  on(changes, listener) {
    for (const change of changes) this.#events.addEventListener(change, listener);
    listener();
  }

  /** @param {Change} change */
  #announce(change) {
    this.#events.dispatchEvent(new Event(change));
  }

  /** Changes whenever the calls do, or those in progress grow longer. */
  get edition() {
    return `${this.info.run} ${this.info.events} ${this.info.duration} ${this.info.problems}`;
  }

  get #zoomedOnTime() {
    return this.view.from > 0 || this.view.to > 0;
  }

  /** Where playing starts. */
  get from() {
    return this.#zoomedOnTime ? this.view.from : this.info.playFrom;
  }

  /** Where playing ends. */
  get to() {
    return this.#zoomedOnTime ? this.view.to || this.info.duration : this.info.playTo;
  }

  get endRank() {
    return this.view.endRank || this.info.ranks;
  }

  /** The timeline's rows: the ranks shown if they are few, and else those of the chosen row. */
  get timelineRanks() {
    const { firstRank, causes, marked } = this.view;
    const shown = this.endRank - firstRank;
    return shown <= mostTimelineRanks ? shown : new Set([...causes.slice(0, mostCauses), ...marked.slice(0, mostMarked)]).size;
  }

  /** The trace's nanoseconds in a second of watching. */
  get rate() {
    return this.live || this.speed === 0 ? 1e9 : (this.speed * (this.to - this.from)) / secondsToPlay;
  }

  get fade() {
    return Math.round(fadeSeconds * this.rate);
  }

  get phase() {
    return this.report.phases.findLast((phase) => phase.start_s * 1e9 <= this.now);
  }

  /** @param {Info} info */
  setInfo(info) {
    if (JSON.stringify(info) === JSON.stringify(this.info)) return;
    const replaced = info.run !== this.info.run || info.ranks !== this.info.ranks;
    this.info = info;
    this.live &&= info.growing;
    if (replaced) this.#startOver();
    this.now = clamp(this.now, this.from, this.to);
    this.#announce("info");
  }

  #startOver() {
    [this.now, this.playing, this.live] = [0, true, this.info.growing];
    this.#announce("run");
    [this.report, this.reports, this.choice] = [{ phases: [], late: [] }, 0, undefined];
    this.#announce("report");
    this.change({ firstRank: 0, endRank: 0, from: 0, to: 0, hidden: [], comms: [], ...noChoice });
  }

  /** @param {Report} report */
  setReport(report) {
    this.report = report;
    this.reports++;
    this.#announce("report");
  }

  /** @param {Partial<View>} changes */
  change(changes) {
    this.view = { ...this.view, ...changes };
    this.now = clamp(this.now, this.from, this.to);
    this.#announce("view");
  }

  /**
   * @param {number} first
   * @param {number} end one past the last
   */
  zoomRanks(first, end) {
    const firstRank = clamp(Math.floor(first), 0, this.info.ranks - 1);
    this.change({ firstRank, endRank: clamp(Math.ceil(end), firstRank + 1, this.info.ranks) });
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  zoomTime(start, end) {
    const from = clamp(Math.round(start), 0, Math.max(this.info.duration - 1, 0));
    this.live = false;
    // An open end keeps up with a growing trace. With both ends open there would be no zoom, and MPI_Init would be skipped.
    const open = end >= this.info.duration && from > 0;
    this.change({ from, to: open ? 0 : Math.max(Math.round(Math.min(end, this.info.duration)), from + 1) });
  }

  /** @param {number} rank */
  zoomOnRank(rank) {
    this.zoomRanks(rank - neighbours, rank + neighbours + 1);
  }

  /**
   * Shows only the calls of a table's row, and points out its ranks.
   * @param {Choice | undefined} choice
   */
  choose(choice) {
    const { rank, function: name = "", sites = [], marked = [], causes = [] } = choice ?? {};
    const beyond = [causes.at(0), marked.at(0)].some((first) => first !== undefined && (first < this.view.firstRank || first >= this.endRank));
    this.choice = choice;
    this.change({ function: name, sites, marked, causes, ...(beyond && { firstRank: 0, endRank: 0 }) });
    if (rank !== undefined && this.endRank - this.view.firstRank > 2 * neighbours + 1) this.zoomOnRank(rank);
  }

  zoomOnChoice() {
    const moment = this.choice?.moment;
    if (!moment) return;
    this.zoomTime(moment.from, moment.to);
    this.scrub((moment.from + moment.to) / 2);
  }

  /** @param {Partial<Panes>} changes */
  showPanes(changes) {
    this.panes = { ...this.panes, ...changes };
    this.#announce("panes");
  }

  resetZoom() {
    this.change({ firstRank: 0, endRank: 0, from: 0, to: 0 });
  }

  /** @param {number} time */
  scrub(time) {
    this.playing = this.live = false;
    this.#moveTo(time);
  }

  togglePlay() {
    this.playing = !this.playing;
    this.live &&= this.playing;
    this.#moveTo(this.playing && this.now >= this.to && !this.info.growing ? this.from : this.now);
  }

  goLive() {
    this.playing = this.live = true;
    this.change({ to: 0 });
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed = speed;
    this.live = false;
    this.#announce("time");
  }

  /** @param {number} seconds of watching */
  tick(seconds) {
    if (!this.playing) return;
    const time = this.now + seconds * this.rate;
    this.playing = time < this.to || (this.info.growing && this.view.to === 0);
    this.#moveTo(this.live && time < this.to - 3 * liveLag ? this.to - liveLag : time);
  }

  /** @param {number} time */
  #moveTo(time) {
    this.now = clamp(time, this.from, this.to);
    this.#announce("time");
  }
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

/**
 * Writes an amount in the largest unit that it fills.
 * @param {number} amount
 * @param {number} step
 * @param {string[]} units
 * @param {number} digits
 */
export function inUnits(amount, step, units, digits = 3) {
  const power = clamp(Math.floor(Math.log(amount) / Math.log(step) + 1e-9), 0, units.length - 1);
  return `${Number((amount / step ** power).toPrecision(digits))} ${units[power]}`;
}

/** @param {number} ns */
export function formatTime(ns) {
  return inUnits(ns, 1000, timeUnits);
}

/**
 * Writes a time with enough digits to show it move through a span, however late that starts.
 * @param {number} ns
 * @param {number} from
 * @param {number} to
 */
export function formatMoment(ns, from, to) {
  return inUnits(ns, 1000, timeUnits, 3 + clamp(Math.round(Math.log10((to || 1) / (to - from || 1))), 0, 6));
}

/**
 * Returns the size of the picture that fills an element, and of its text.
 * @param {HTMLElement} element
 */
export function pictureOf({ clientWidth, clientHeight }) {
  const [smallestSide, largestSide, fontSize] = [120, 8192, 11];
  const mostPixels = 2560 * 1440; // a denser screen gets a scaled picture, and keeps its frame rate
  const scale = Math.min(devicePixelRatio, Math.sqrt(mostPixels / (clientWidth * clientHeight + 1)));
  const [width, height] = [clientWidth, clientHeight].map((side) => clamp(Math.round(side * scale), smallestSide, largestSide));
  return { width, height, fontSize: fontSize * scale };
}

/**
 * Returns how much a turn of the wheel widens what is shown.
 * @param {WheelEvent} event
 */
export function wheelFactor(event) {
  return 2 ** clamp(event.deltaY / 300, -1, 1);
}

/**
 * Lets the pointer mark a range across an element, which band shows meanwhile.
 * @param {HTMLElement} element
 * @param {HTMLElement} band
 * @param {(left: number, right: number) => void} done in pixels from the element's left; equal after a click
 */
export function selectAcross(element, band, done) {
  let start = 0;
  /** @param {PointerEvent} event */
  const place = (event) => clamp(event.clientX - element.getBoundingClientRect().left, 0, element.clientWidth);
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    start = place(event);
  });
  element.addEventListener("pointermove", (event) => {
    band.hidden = !element.hasPointerCapture(event.pointerId);
    band.style.left = `${Math.min(start, place(event))}px`;
    band.style.width = `${Math.abs(place(event) - start)}px`;
  });
  element.addEventListener("pointerup", (event) => {
    if (!element.hasPointerCapture(event.pointerId)) return;
    const end = Math.abs(place(event) - start) < 4 ? start : place(event);
    band.hidden = true;
    done(Math.min(start, end), Math.max(start, end));
  });
}
