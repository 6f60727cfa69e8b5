package dataset

import "github.com/oriel-hpc/oriel/dataset/internal/calendar"

// Date returns a time as a date, such as 2005-08-28 12:00:00, given a header's TimeUnits and Calendar. It is empty unless
// the units count from a date.
func Date(time float64, units, name string) string {
	if epoch, ok := calendar.Parse(units, name); ok {
		return epoch.Date(time)
	}
	return ""
}
