// Package calendar turns times in units such as "days since 2001-1-1" into dates, in the calendars of the CF conventions.
package calendar

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 86400

// Epoch is a unit of time and the instant from which it is counted.
type Epoch struct {
	calendar calendar
	// unit is in seconds, and start in seconds from the calendar's own day 0.
	unit, start float64
}

var (
	units = map[string]float64{
		"day": day, "d": day, "hour": 3600, "hr": 3600, "h": 3600, "minute": 60, "min": 60, "second": 1, "sec": 1, "s": 1,
		"millisecond": 1e-3, "microsecond": 1e-6, "nanosecond": 1e-9,
	}
	datePattern = regexp.MustCompile(`^(-?\d{1,6})-(\d\d?)-(\d\d?)(?:[ t_]+(\d\d?)(?::(\d\d?)(?::(\d\d?(?:\.\d*)?))?)?)? *(?:z|utc|gmt)? *(?:([-+]?)(\d\d?):?(\d\d)?)?$`)
)

// Parse reads units in the calendar of that name. Months and years have no agreed length, and are not read.
func Parse(text, name string) (e Epoch, ok bool) {
	unit, date, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), " since ")
	e.unit = cmp.Or(units[unit], units[strings.TrimSuffix(unit, "s")])
	if e.calendar, ok = calendars[strings.ToLower(name)]; !ok || e.unit == 0 {
		return e, false
	}
	e.start, ok = e.calendar.seconds(date)
	return e, ok
}

// Time returns the time of a date such as 2005-08-28_12:00:00.
func (e Epoch) Time(date string) (float64, bool) {
	seconds, ok := e.calendar.seconds(date)
	return (seconds - e.start) / e.unit, ok
}

// Convert returns a time that is counted from another epoch, if both are of one calendar.
func (e Epoch) Convert(t float64, from Epoch) (float64, bool) {
	return (from.start-e.start)/e.unit + t*(from.unit/e.unit), e.calendar == from.calendar
}

// Date returns the date and the time of day to the second, or "" if that is beyond all calendars.
func (e Epoch) Date(t float64) string {
	const most = 1e6 * 366 * day
	seconds := math.Round(e.start + t*e.unit)
	if !(math.Abs(seconds) < most) {
		return ""
	}
	days := math.Floor(seconds / day)
	y, m, d := e.calendar.date(int(days))
	s := int(seconds - days*day)
	return fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d", y, m, d, s/3600, s/60%60, s%60)
}

type calendar int

const (
	standard calendar = iota // Julian until 1582, and then Gregorian
	gregorian
	julian
	noLeap
	allLeap
	days360
)

var calendars = map[string]calendar{
	"": standard, "standard": standard, "gregorian": standard, "proleptic_gregorian": gregorian, "julian": julian,
	"noleap": noLeap, "no_leap": noLeap, "gregorian_noleap": noLeap, "365_day": noLeap, "all_leap": allLeap, "366_day": allLeap, "360_day": days360,
}

func (c calendar) seconds(date string) (float64, bool) {
	match := datePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(date)))
	if match == nil {
		return 0, false
	}
	var n [10]float64
	for i, text := range match {
		n[i], _ = strconv.ParseFloat(text, 64) // what is left out is 0
	}
	zone := n[8]*3600 + n[9]*60
	if match[7] == "-" {
		zone = -zone
	}
	if n[2] < 1 || n[2] > 12 || n[3] < 1 {
		return 0, false
	}
	return float64(c.days(int(n[1]), int(n[2]), int(n[3])))*day + n[4]*3600 + n[5]*60 + n[6] - zone, true
}

// days numbers a date. The calendars of history agree on which day has which number.
func (c calendar) days(y, m, d int) int {
	before := [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334}[m-1] + d - 1
	leapDay := min(1, m/3) // whether February is over
	switch c {
	case days360:
		return 360*y + 30*(m-1) + d - 1
	case noLeap:
		return 365*y + before
	case allLeap:
		return 366*y + before + leapDay
	}
	const julianShift = 719529 // brings both calendars to the same number in the third century
	g := int(time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC).Unix() / day)
	if c == gregorian || c == standard && (y > 1582 || y == 1582 && 100*m+d >= 1015) {
		return g
	}
	return 365*y + (y-1+leapDay)>>2 + before - julianShift
}

// date is the inverse of days.
func (c calendar) date(days int) (y, m, d int) {
	if c == standard {
		if c = gregorian; days < gregorian.days(1582, 10, 15) {
			c = julian
		}
	}
	y = 400 * (days - c.days(0, 1, 1)) / (c.days(400, 1, 1) - c.days(0, 1, 1))
	for y += 2; c.days(y, 1, 1) > days; y-- {
	}
	for m = 12; c.days(y, m, 1) > days; m-- {
	}
	return y, m, days - c.days(y, m, 1) + 1
}
