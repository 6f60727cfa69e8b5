package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/trace/report"
)

// run makes a report from sites such as "main a.c:10 Send 5", in which a rank calls 5 times, for a second each, and waits half of that.
func run(ranks int, sites ...string) Run {
	r := &report.Report{Ranks: ranks, Seconds: 100}
	for _, text := range sites {
		var l report.Location
		var calls int64
		if _, err := fmt.Sscan(text, &l.Caller, &l.Site, &l.Function, &calls); err != nil {
			panic(err)
		}
		l.Caller, l.Site = strings.Trim(l.Caller, "-"), strings.Trim(l.Site, "-")
		calls *= int64(ranks)
		usage := report.Usage{Calls: calls, Seconds: float64(calls), Lost: float64(calls) / 2}
		r.Profile.Sites = append(r.Profile.Sites, report.SiteProfile{Location: l, Usage: usage, Callers: ranks})
		r.Profile.Functions = append(r.Profile.Functions, report.FunctionProfile{Function: l.Function, Usage: usage})
		r.Lost += usage.Lost
		r.Waits = append(r.Waits, report.Wait{Kind: "collective", Location: l, Count: calls, Lost: usage.Lost, CausedBy: []int{1}})
	}
	return Run{Report: r}
}

func pairs(differences []Difference) string {
	var all []string
	for _, d := range differences {
		name := func(s *Side) string {
			if s == nil {
				return ""
			}
			return s.Site
		}
		all = append(all, name(d.Before)+">"+name(d.After))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestSitesAreMatchedThroughEdits(t *testing.T) {
	for name, test := range map[string]struct{ before, after, want string }{
		"one moves onto the other's line":  {"f a.c:10 Send 1, f a.c:12 Send 1", "f a.c:12 Send 1, f a.c:14 Send 1", "a.c:10>a.c:12 a.c:12>a.c:14"},
		"a like call is added between":     {"f a.c:10 Send 1, f a.c:20 Send 1", "f a.c:13 Send 1, f a.c:20 Send 1, f a.c:23 Send 1", ">a.c:20 a.c:10>a.c:13 a.c:20>a.c:23"},
		"one is removed, by its count":     {"f a.c:10 Send 90, f a.c:11 Send 1", "f a.c:10 Send 1", "a.c:10> a.c:11>a.c:10"},
		"two change places":                {"f a.c:10 Send 1, f a.c:11 Recv 1", "f a.c:10 Recv 1, f a.c:11 Send 1", "a.c:10>a.c:11 a.c:11>a.c:10"},
		"functions change places":          {"f a.c:10 Send 1, g a.c:20 Send 1", "g a.c:10 Send 1, f a.c:20 Send 1", "a.c:10>a.c:20 a.c:20>a.c:10"},
		"the file is renamed":              {"f a.c:9 Send 1, f a.c:10 Send 1", "f b.c:19 Send 1, f b.c:20 Send 1", "a.c:10>b.c:20 a.c:9>b.c:19"},
		"the caller is renamed":            {"f a.c:10 Send 1", "g a.c:11 Send 1", "a.c:10>a.c:11"},
		"the caller moves to a known file": {"f a.c:10 Send 1, g b.c:5 Recv 1", "f b.c:50 Send 1, g b.c:5 Recv 1", "a.c:10>b.c:50 b.c:5>b.c:5"},
		"without line tables":              {"- x+0xff Send 1, - x+0x100 Send 1", "- x+0x100 Send 1, - x+0x1a0 Send 1", "x+0x100>x+0x1a0 x+0xff>x+0x100"},
		"built with -g the second time":    {"f x+0x10 Send 1", "f a.c:3 Send 1", "x+0x10>a.c:3"},
		"another function on the line":     {"f a.c:10 Send 1", "f a.c:10 Isend 1", ">a.c:10 a.c:10>"},
		"stripped the second time": {"f a.c:3 Send 1, g a.c:9 Send 7, g a.c:10 Recv 1", "- x+0x10 Send 1, - x+0x20 Send 7, - x+0x30 Recv 1, - x+0x40 Recv 1",
			">x+0x30 >x+0x40 a.c:10> a.c:3>x+0x10 a.c:9>x+0x20"},
		"another program": {"f a.c:10 Send 1", "g b.c:10 Send 1", ">b.c:10 a.c:10>"},
		"gone from one caller, new in another": {
			"f a.c:1 Recv 1, f a.c:2 Send 1, g a.c:8 Recv 1", "f a.c:1 Recv 1, g a.c:8 Recv 1, g a.c:9 Send 1", ">a.c:9 a.c:1>a.c:1 a.c:2> a.c:8>a.c:8",
		},
	} {
		c := Runs(run(4, strings.Split(test.before, ",")...), run(16, strings.Split(test.after, ",")...))
		if sites, waits := pairs(c.Sites), pairs(c.Waits); sites != test.want || waits != test.want {
			t.Errorf("%s: sites %s, waits %s", name, sites, waits)
		}
	}
}

func TestChangesAreForOneRankAndLargestFirst(t *testing.T) {
	after := run(64, "f a.c:11 Send 6", "f a.c:21 Recv 2", "f a.c:31 Bcast 3")
	after.Waits = after.Waits[:1]
	c := Runs(run(4, "f a.c:10 Send 5", "f a.c:20 Recv 10"), after)
	var got []string
	for _, d := range slices.Concat(c.Sites, c.Waits) {
		got = append(got, fmt.Sprint(d.Function, " ", d.Match, " ", d.Change))
	}
	want := []string{"Recv moved -8", "Bcast new 3", "Send moved 1", "Recv moved -5", "Send moved 0.5"}
	if !slices.Equal(got, want) || math.Abs(c.Change.Lost+2) > 1e-9 || c.After.PerRank.Calls != 11 {
		t.Errorf("%q, %+v, %+v", got, c.Change, c.After.PerRank)
	}
}

func TestARunWithoutSitesIsComparedByFunction(t *testing.T) {
	c := Runs(run(4, "- - Send 4"), run(4, "f a.c:1 Send 3", "f a.c:2 Send 3"))
	if len(c.Sites) != 0 || len(c.Waits) != 1 || c.Waits[0].Change != 1 || c.Functions[0].Change != 2 || len(c.Notes) != 1 {
		t.Errorf("%+v", c)
	}
}
