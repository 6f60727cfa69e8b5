package formats

import "github.com/oriel-hpc/oriel/dataset/internal/calendar"

// shareClock makes the times of several files comparable. Many models count each file's from its own first day.
func shareClock(listings []listing, options *Options) {
	first := listings[0]
	epoch, isDated := calendar.Parse(first.timeUnits, first.calendar)
	for _, l := range listings {
		if l.isSteady && len(listings) > 1 {
			l.steps[0].HasTime = false
		}
		if !isDated || l.timeUnits == first.timeUnits {
			continue
		}
		own, ok := calendar.Parse(l.timeUnits, l.calendar)
		for i := 0; ok && i < len(l.steps); i++ {
			var time float64
			if time, ok = epoch.Convert(l.steps[i].Time, own); ok {
				l.steps[i].Time, options.TimeUnits = time, first.timeUnits
			}
		}
	}
}
