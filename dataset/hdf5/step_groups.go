package hdf5

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
)

// stepName matches a group that holds one time step, such as H5Part's Step#12, and finds its word and its number.
var stepName = regexp.MustCompile(`(?i)^((?:time_?)?step|time|iter(?:ation)?|snap(?:shot)?|frame|cycle|output|t|)[ _#=-]*(\d+(?:\.\d+)?)$`)

// stepGroups lists the steps of a file that has a group for each at its root. It returns none if the user has named
// something within one of them by its path, and so wants that step alone.
func stepGroups(root *h5.Object, choice dataset.Choice) (steps []container.Step, err error) {
	names, err := root.Names()
	isStep := func(path string) bool {
		first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
		return stepName.MatchString(first) && slices.Contains(names, first)
	}
	if err != nil || slices.ContainsFunc(choice.Select, isStep) || slices.ContainsFunc(choice.Fields, isStep) || !slices.ContainsFunc(names, stepName.MatchString) {
		return nil, err
	}
	children, err := root.Children()
	var word string
	for _, child := range children {
		match := stepName.FindStringSubmatch(child.Name())
		if match == nil || child.Kind != h5.Group {
			continue
		}
		if steps != nil && match[1] != word {
			return nil, err
		}
		word = match[1]
		number, _ := strconv.ParseFloat(match[2], 64) // the pattern admits only numbers
		step := container.Step{Name: child.Path, Time: number, HasTime: true, TimeIsStep: !strings.EqualFold(word, "time") && !strings.Contains(match[2], ".")}
		steps = append(steps, step)
	}
	if len(steps) == 0 || len(steps) == 1 && !choice.InSeries {
		return nil, err
	}
	slices.SortStableFunc(steps, func(a, b container.Step) int { return cmp.Compare(a.Time, b.Time) })
	return withStatedTimes(root, steps), err
}

// withStatedTimes gives the steps the times that their groups state, if all do.
func withStatedTimes(root *h5.Object, steps []container.Step) []container.Step {
	timed := slices.Clone(steps)
	for i, step := range steps {
		group, err := root.Get(step.Name)
		if err != nil {
			return steps
		}
		if timed[i].Time, timed[i].HasTime = timeOf(group); !timed[i].HasTime {
			return steps
		}
		timed[i].TimeIsStep = false
	}
	return timed
}

// timeOf returns the time that a group states, as an attribute or as a data set of one value.
func timeOf(group *h5.Object) (time float64, found bool) {
	names, _ := group.Names() // a group that cannot be listed fails when it is walked
	for _, name := range []string{"time", "Time", "TIME", "t"} {
		value := group.Attr(name)
		if slices.Contains(names, name) {
			if o, err := group.Get(name); err == nil && o.Type != "" && o.Count() == 1 {
				value, _ = o.Value() // an error leaves no number
			}
		}
		if numbers := value.Numbers; len(numbers) == 1 && numbers[0]-numbers[0] == 0 {
			return numbers[0], true
		}
	}
	return 0, false
}
