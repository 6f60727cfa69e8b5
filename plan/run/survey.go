package run

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/oriel-hpc/oriel/plan"
)

// standing is what the disk and the journal say of a variable.
type standing int

const (
	absent     standing = iota
	foreign             // oriel did not make it
	vacant              // an empty folder that oriel did not make, where an output belongs
	unfinished          // its command has not succeeded
	intact              // just as oriel made it
	extended            // a folder that oriel made, to which files were added
	thinned             // a folder that oriel made, from which files were removed
	edited              // changed since oriel made it
)

// survey compares the disk with the journal. It remembers what it sees, so it serves for one decision.
type survey struct {
	*workspace
	standings map[string]standing
	sums      map[string]string
	staleness map[int]string
	relied    reliance // of the records found to be up to date
	dates     map[string]datedFile
	sources   map[int]datedFile // the newest for each group of the lineage
}

// reliance gives the sum that results expect of each variable, or "" where they disagree.
type reliance map[string]string

func (relied reliance) add(r *record) {
	for _, input := range r.Inputs {
		if sum, known := relied[input.Name]; known && sum != input.Sum {
			input.Sum = ""
		}
		relied[input.Name] = input.Sum
	}
}

// upsetBy reports whether a record's outputs are not what some result was made from.
func (relied reliance) upsetBy(r *record) bool {
	return slices.ContainsFunc(r.Outputs, func(p product) bool {
		sum, known := relied[p.Name]
		return known && sum != p.Sum
	})
}

func (s *survey) standing(name string) standing {
	st, known := s.standings[name]
	if !known {
		st = s.examine(name)
		s.standings[name] = st
	}
	return st
}

func (s *survey) examine(name string) standing {
	o, claimed := s.journal.origin(name)
	_, hasMaker := s.outputs[s.Path(name)]
	switch {
	case !s.occupied(name):
		return absent
	case claimed:
		return unfinished
	case o.record == nil && hasMaker && isEmptyFolder(s.Path(name)) && !isLink(s.Path(name)):
		return vacant
	case o.record == nil:
		return foreign
	}
	now, nested, err := s.identify(s.Path(name), false)
	switch {
	case err != nil || (now.Entries == nil) != (o.made.Entries == nil):
		return edited
	case now.Entries != nil:
		return s.compareFolders(o.made.Entries, now.Entries, nested)
	case now.Sum != o.made.Sum:
		return edited
	}
	return intact
}

func (s *survey) compareFolders(made, now map[string]string, nested []string) standing {
	added := slices.ContainsFunc(nested, func(name string) bool { return !s.replaceable(name) || s.journal.mustKeep(name) })
	kept := 0
	for name, sum := range now {
		if was, ok := made[name]; !ok {
			added = added || sum != "folder"
		} else if kept++; was != sum {
			return edited
		}
	}
	switch lost := kept < len(made); {
	case lost && added:
		return edited
	case lost:
		return thinned
	case added:
		return extended
	}
	return intact
}

// replaceable reports whether nothing of the user's is lost if the variable is made again.
func (s *survey) replaceable(name string) bool {
	st := s.standing(name)
	return st != foreign && st != extended && st != edited
}

// sum identifies a variable as an input. Files added to a folder that oriel made, as a build does, do not count.
func (s *survey) sum(name string) (string, error) {
	if sum, known := s.sums[name]; known {
		return sum, nil
	}
	if o, _ := s.journal.origin(name); o.made.Entries != nil && (s.standing(name) == intact || s.standing(name) == extended) {
		return o.made.Sum, nil
	}
	c, _, err := s.identify(s.Path(name), true)
	if err == nil {
		s.sums[name] = c.Sum
	}
	return c.Sum, err
}

// whyStale says why a variable that oriel made must be made again, or gives "".
func (s *survey) whyStale(name string) string {
	o, _ := s.journal.origin(name)
	_, hasMaker := s.outputs[s.Path(name)]
	switch {
	case o.record == nil || !hasMaker:
		return ""
	case s.standing(name) == thinned:
		return "files are missing from it"
	}
	return s.whyOutdated(o.record)
}

func (s *survey) whyOutdated(r *record) string {
	reason, known := s.staleness[r.ID]
	if known {
		return reason
	}
	s.staleness[r.ID] = "" // a damaged journal must not make this loop
	if !s.fingerprints[r.Operation] {
		reason = "its command changed"
	}
	for _, input := range r.Inputs {
		if reason == "" {
			reason = s.whyChanged(input, r)
		}
	}
	if s.staleness[r.ID] = reason; reason == "" {
		s.relied.add(r)
	}
	return reason
}

// whyChanged judges one input of a record. An input that was deleted has not changed,
// so intermediate files can be cleared away; but a result does not stop being stale because a failed rebuild used up its input.
func (s *survey) whyChanged(input reading, of *record) string {
	_, hasMaker := s.outputs[s.Path(input.Name)]
	if from := s.journal.record(input.From); from != nil && hasMaker && s.whyOutdated(from) != "" {
		return "it was made from an outdated " + input.Name
	}
	if input.From == 0 && s.standing(input.Name) == foreign && s.whyUnfit(input.Name) != "" {
		return "it was made from an outdated " + input.Name
	}
	sum, err := s.sum(input.Name)
	if isAbsent(err) && !s.journal.wasFoundStale(of) || err == nil && sum == input.Sum {
		return ""
	}
	// On a cycle, a later operation may have made the input again from this one's result.
	if o, _ := s.journal.origin(input.Name); o.record != nil && s.standing(input.Name) == intact && s.descends(o.record, of, map[int]bool{}) {
		return ""
	}
	return input.Name + " changed"
}

func (s *survey) descends(r, ancestor *record, visited map[int]bool) bool {
	if r == nil || r.ID <= ancestor.ID || visited[r.ID] {
		return r == ancestor
	}
	visited[r.ID] = true
	return slices.ContainsFunc(r.Inputs, func(input reading) bool { return s.descends(s.journal.record(input.From), ancestor, visited) })
}

// refusal says why an operation may not run, or gives "".
func (s *survey) refusal(op *plan.Operation) string {
	for _, name := range op.Outputs {
		o, _ := s.journal.origin(name)
		if via := o.made.Via; via != "" && s.standing(name) != absent {
			if slices.Contains(op.Outputs, via) && !slices.Contains(op.Inputs, via) {
				continue // only the link is removed
			}
			return fmt.Sprintf("refused, since it would write over %s, which oriel only linked to; delete %s", name, via)
		}
		if s.standing(name) == foreign {
			if doubt := s.whyDoubted(name); doubt != "" {
				return fmt.Sprintf("refused, since it would write over %s, which oriel did not make, and which %s", name, doubt)
			}
			return fmt.Sprintf("refused, since it would write over %s, which oriel did not make; move that away", name)
		}
		if !s.replaceable(name) {
			return fmt.Sprintf("refused, since it would write over %s, which has changed since oriel made it; move that away, or delete it", name)
		}
	}
	return ""
}

// Finding is something about a variable's file that a user would want to know.
type Finding struct {
	Variable string `json:"variable"`
	Note     string `json:"note"`
}

// pose fills in what is given and what is barred, for the operations that matter to the problem.
func (s *survey) pose(problem plan.Problem, operations []*plan.Operation) (plan.Problem, []Finding) {
	problem.Given, problem.Barred = map[string]bool{}, map[*plan.Operation]string{}
	notes := map[string]string{}
	look := func(names []string) {
		for _, name := range names {
			if _, seen := problem.Given[name]; !seen {
				problem.Given[name], notes[name] = s.judge(name)
			}
		}
	}
	look(problem.Goals)
	var findings []Finding
	for _, op := range operations {
		if op.StrayLabel != "" {
			note := fmt.Sprintf("is made at %s, where %s is part of a comment, and no label; only key=value words may follow the labels' #", op.At, op.StrayLabel)
			findings = append(findings, Finding{op.Outputs[0], note})
		}
		look(op.Inputs)
		look(op.Outputs)
		if reason := s.refusal(op); reason != "" {
			problem.Barred[op] = reason
		}
	}
	maps.DeleteFunc(notes, func(_, note string) bool { return note == "" })
	for _, name := range slices.Sorted(maps.Keys(notes)) {
		findings = append(findings, Finding{name, notes[name]})
	}
	return problem, findings
}

func (s *survey) judge(name string) (given bool, note string) {
	switch st := s.standing(name); {
	case st == absent || !s.usable(name):
		return false, ""
	case st == unfinished:
		return false, "is unfinished"
	case st == vacant:
		return false, "is an empty folder"
	case st == foreign:
		note = s.whyUnfit(name)
		return note == "", note
	case s.whyStale(name) != "":
		return false, "is stale: " + s.whyStale(name)
	case st == edited:
		return true, "has changed since oriel made it, and is used as it is; delete it to have it made again"
	}
	return true, ""
}

// whyUnfit says why a file that has no record cannot be taken as given, or gives "".
func (s *survey) whyUnfit(name string) string {
	return cmp.Or(s.whyPartIsUnfit(name), s.whyDoubted(name))
}

// whyPartIsUnfit judges a file that is no output itself, but came with a folder that is. It gives "" for any other.
func (s *survey) whyPartIsUnfit(name string) string {
	for above := path.Dir(name); above != path.Dir(above); above = path.Dir(above) {
		o, claimed := s.journal.origin(above)
		if claimed {
			return "is part of " + above + ", which is unfinished"
		}
		if _, came := o.made.Entries[entryKey(above+"/", name)]; came && s.whyStale(above) != "" {
			return "is part of " + above + ", which is stale: " + s.whyStale(above)
		}
	}
	return ""
}
