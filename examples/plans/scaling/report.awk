# Turns the output of several `oriel run --json` into one page with plots. Any POSIX awk will do.

function number(text, key) {
	return match(text, "\"" key "\": *[0-9.e+-]+") ? substr(text, RSTART + length(key) + 3, RLENGTH - length(key) - 3) + 0 : -1
}

# Keeps list[1..count] sorted.
function insert(list, count, value) {
	for (; count > 0 && list[count] > value; count--) list[count + 1] = list[count]
	list[count + 1] = value
}

function median_ms(text,    count, ms, times) {
	for (count = 0; (ms = number(text, "ms")) >= 0; text = substr(text, RSTART + RLENGTH)) insert(times, count++, ms)
	return count ? (times[int((count + 1) / 2)] + times[int(count / 2) + 1]) / 2 : -1
}

# The step of 1, 2 or 5 times a power of ten that divides most into five parts or fewer.
function tick_step(most,    step) {
	for (step = 0.0001; step * 25 < most; step *= 10);
	return step * (step * 5 >= most ? 1 : step * 10 >= most ? 2 : 5)
}

function x_of(i) { return runs == 1 ? 250 : 70 + 360 * log(ranks[i] / ranks[1]) / log(ranks[runs] / ranks[1]) }

function curve(values, top, class,    i, points) {
	for (i = 1; i <= runs; i++) {
		points = points sprintf("%.1f,%.1f ", x_of(i), 250 - 220 * values[i] / top)
		if (class == "measured") printf "<circle cx='%.1f' cy='%.1f' r='4'/>\n", x_of(i), 250 - 220 * values[i] / top
	}
	printf "<polyline class='%s' points='%s'/>\n", class, points
}

function plot(title, measured, ideal,    i, most, step, top) {
	for (i = 1; i <= runs; i++) {
		if (measured[i] > most) most = measured[i]
		if (ideal[i] > most) most = ideal[i]
	}
	step = tick_step(most)
	for (top = step; top < most; top += step);
	printf "<svg viewBox='0 0 460 300' role='img' aria-label='%s'><text x='250' y='16' font-weight='bold'>%s</text>\n", title, title
	for (i = 0; i * step < top + step / 2; i++) {
		printf "<path d='M55 %.1fH445'/><text class='y' x='48' y='%.1f'>%g</text>\n", 250 - 220 * i * step / top, 254 - 220 * i * step / top, i * step
	}
	for (i = 1; i <= runs; i++) printf "<text x='%.1f' y='270'>%d</text>\n", x_of(i), ranks[i]
	print "<text x='250' y='292'>ranks</text>"
	curve(ideal, top, "ideal")
	curve(measured, top, "measured")
	print "</svg>"
}

{ json[FILENAME] = json[FILENAME] $0 }

END {
	for (file in json) {
		n = number(json[file], "ranks")
		frame[n] = median_ms(json[file])
		setup[n] = number(json[file], "setup_ms")
		if (n < 1 || frame[n] <= 0) {
			print file " is not the output of a finished oriel run" > "/dev/stderr"
			exit 1
		}
		insert(ranks, runs++, n)
	}
	for (i = 1; i <= runs; i++) {
		ms[i] = frame[ranks[i]]
		speedup[i] = ms[1] / ms[i]
		ideal_speedup[i] = ranks[i] / ranks[1]
		ideal_ms[i] = ms[1] / ideal_speedup[i]
	}
	print "<!doctype html><html lang='en'><meta charset='utf-8'><title>Scaling of oriel</title><style>"
	print "body { font: 15px system-ui, sans-serif; max-width: 940px; margin: 2em auto; color: #0f172a }"
	print "svg { width: 460px; font-size: 13px } text { text-anchor: middle } .y { text-anchor: end } path { stroke: #e2e8f0 }"
	print "polyline { fill: none; stroke: #1d4ed8; stroke-width: 2 } circle { fill: #1d4ed8 } .ideal { stroke: #94a3b8; stroke-dasharray: 5 4 }"
	print "table { border-collapse: collapse; float: left; margin: 1em 3em 1em 0 } td, th { padding: .3em 1em; text-align: right; border-bottom: 1px solid #e2e8f0 }"
	print "</style><h1>Scaling of oriel</h1><p>One scene, one thread a rank. The dashed lines show perfect scaling.</p>"
	plot("Median frame time (ms)", ms, ideal_ms)
	plot("Speed-up", speedup, ideal_speedup)
	print "<table><tr><th>ranks<th>frame (ms)<th>speed-up<th>efficiency<th>set-up (ms)"
	for (i = 1; i <= runs; i++) {
		printf "<tr><td>%d<td>%.2f<td>%.2f<td>%.0f%%<td>%.0f\n", ranks[i], ms[i], speedup[i], 100 * speedup[i] / ideal_speedup[i], setup[ranks[i]]
	}
	printf "</table><p><img src='ranks-%d/frame-0000.png' width='300' alt='The scene'></p></html>\n", ranks[runs]
}
