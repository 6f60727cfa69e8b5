package calendar

import (
	"strconv"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// The dates come from cftime, which the users of NetCDF go by.
func TestDatesAgreeWithCFTime(t *testing.T) {
	const script = `import cftime
for calendar in "standard proleptic_gregorian julian noleap all_leap 360_day".split():
    for units in "days since 1-1-1", "hours since 1582-10-1 6:00:00", "minutes since 2000-02-28T23:30:00Z", "seconds since 1970-01-01 00:00:00 -06:00":
        for time in [*range(0, 800000, 36523), 59, 60]:
            date = cftime.num2date(time, units, calendar)
            print(calendar, units, time, date.isoformat(" "), sep="|")`
	for line := range strings.Lines(testenv.Output(t, testenv.Command(t, testenv.Python(t, "cftime"), "-c", script))) {
		words := strings.Split(strings.TrimSpace(line), "|")
		want, _ := strconv.ParseFloat(words[2], 64)
		epoch, ok := Parse(words[1], words[0])
		if time, _ := epoch.Time(words[3]); !ok || time != want || epoch.Date(want) != words[3] {
			t.Errorf("%v gives %s and %g", words, epoch.Date(want), time)
		}
	}
}

func FuzzCalendar(f *testing.F) {
	f.Add("days since 1-1-1 0:0:0.5 +1", "julian", -1e5)
	f.Add("months since 2000-1-1", "", 1e300)
	f.Fuzz(func(t *testing.T, units, name string, time float64) {
		epoch, ok := Parse(units, name)
		if !ok || epoch.Date(time) == "" {
			return
		}
		if again, ok := epoch.Time(epoch.Date(time)); ok && epoch.Date(again) != epoch.Date(time) {
			t.Errorf("%s comes back as %s", epoch.Date(time), epoch.Date(again))
		}
	})
}
