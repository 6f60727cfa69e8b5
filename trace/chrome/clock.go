package chrome

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
)

// An instant is a time stamp in two parts, because a float64 of microseconds since 1970 is only good to 250 ns.
type instant struct {
	microseconds int64
	fraction     float64 // of a microsecond
}

func parseInstant(text number) (at instant, ok bool) {
	const exactBelow, limit = 1 << 40, 1 << 62
	rough, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(rough) || math.Abs(rough) >= limit {
		return at, false
	}
	if math.Abs(rough) < exactBelow {
		whole, fraction := math.Modf(rough)
		return instant{int64(whole), fraction}, true
	}
	exact, _, err := big.ParseFloat(string(text), 10, 128, big.ToNearestEven)
	if err != nil {
		return at, false
	}
	at.microseconds, _ = exact.Int64()
	at.fraction, _ = exact.Sub(exact, new(big.Float).SetInt64(at.microseconds)).Float64()
	return at, true
}

// A clock turns time stamps into nanoseconds since the whole microsecond of the first that it sees.
type clock struct {
	origin  int64
	started bool
}

func (c *clock) times(e *event) (start, end int64, ok bool) {
	const limit = 1e14 // microseconds: three years
	at, ok := parseInstant(e.Time)
	if !ok {
		return 0, 0, false
	}
	if !c.started {
		c.origin, c.started = at.microseconds, true
	}
	nanoseconds := func(microseconds float64) int64 { return int64(math.Round(microseconds * 1000)) }
	duration, err := strconv.ParseFloat(string(cmp.Or(e.Duration, "0")), 64)
	since := at.microseconds - c.origin
	start = since*1000 + nanoseconds(at.fraction)
	return start, start + nanoseconds(max(duration, 0)), err == nil && -limit < since && since < limit && duration < limit
}
