package openpmd

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/bp"
)

const variableBased = "variableBased"

// adiosStore reads a file in which names are paths. If it is variable-based, each of ADIOS2's steps is an iteration.
// Otherwise an iteration has its number in its names, and takes one step or several, or shares one.
type adiosStore struct {
	file *bp.File
	top  *node
}

func openADIOS(name string) (*adiosStore, error) {
	file, err := bp.Open(name)
	if err != nil {
		return nil, err
	}
	first, err := file.Step(0)
	if err != nil {
		return nil, err
	}
	attributes := map[string]bp.Attribute{}
	for _, name := range []string{"/openPMD", "/iterationEncoding", "/meshesPath", "/particlesPath"} {
		if attributes[name], err = first.Attribute(name); err != nil {
			return nil, err
		}
	}
	return &adiosStore{file, adiosTree("", attributes, nil)}, nil
}

func (s *adiosStore) root() *node { return s.top }

func (s *adiosStore) files() []string { return s.file.Files }

// span is the steps that hold an iteration. Its text is the iteration's key.
type span struct {
	first, last int
	// number is -1 in a variable-based file.
	number int
}

const spanKey = "%d-%d:%d"

func (s *adiosStore) each(visit func(string, float64, *node) error) error {
	spans := map[int]span{}
	pass := func(at span, steps ...*bp.Step) error {
		iteration, err := s.iteration(at, steps)
		if err != nil {
			return err
		}
		number := float64(at.number)
		if at.number < 0 {
			number = iteration.number("snapshot", float64(at.first))
		}
		return visit(fmt.Sprintf(spanKey, at.first, at.last, at.number), number, iteration)
	}
	var steps []*bp.Step
	err := s.file.Each(func(step *bp.Step) error {
		if s.top.text("iterationEncoding") == variableBased {
			return pass(span{step.Number, step.Number, -1}, step)
		}
		steps = append(steps, step)
		for _, v := range step.Variables {
			digits, _, _ := strings.Cut(strings.TrimPrefix(v.Name, iterationsPath+"/"), "/")
			if number, err := strconv.Atoi(digits); err == nil && number >= 0 {
				at, known := spans[number]
				if !known || at.last < step.Number-1 { // a restarted run writes an iteration again
					at.first = step.Number
				}
				spans[number] = span{at.first, step.Number, number}
			}
		}
		return nil
	})
	for _, number := range slices.Sorted(maps.Keys(spans)) {
		if at := spans[number]; err == nil {
			err = pass(at, steps[at.first:at.last+1]...)
		}
	}
	return err
}

func (s *adiosStore) open(key string) (*node, error) {
	var at span
	if _, err := fmt.Sscanf(key, spanKey, &at.first, &at.last, &at.number); err != nil {
		return nil, err
	}
	var steps []*bp.Step
	for number := at.first; number <= at.last; number++ {
		step, err := s.file.Step(number)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return s.iteration(at, steps)
}

func (s *adiosStore) iteration(at span, steps []*bp.Step) (*node, error) {
	top, last := iterationsPath, steps[len(steps)-1]
	if at.number >= 0 {
		top += "/" + strconv.Itoa(at.number)
	}
	attributes, err := last.Attributes(top + "/")
	if err == nil && at.number < 0 {
		err = dropStale(last, attributes)
	}
	if err != nil {
		return nil, err
	}
	variables := map[string][]*bp.Variable{}
	for _, step := range steps {
		for _, v := range step.Variables {
			if strings.HasPrefix(v.Name, top+"/") {
				variables[v.Name] = append(variables[v.Name], v)
			}
		}
	}
	return adiosTree(top, attributes, variables), nil
}

// dropStale removes the attributes of groups that only earlier steps had, since ADIOS2 keeps them. The writer's table of
// groups has the last step of each.
func dropStale(step *bp.Step, attributes map[string]bp.Attribute) error {
	const table = "__openPMD_groups"
	groups, err := step.Attributes(table)
	now := groups[table+iterationsPath].Numbers
	maps.DeleteFunc(attributes, func(name string, _ bp.Attribute) bool {
		for group := path.Dir(name); len(group) > len(iterationsPath); group = path.Dir(group) {
			if then := groups[table+group].Numbers; len(then) == 1 && len(now) == 1 && then[0] < now[0] {
				return true
			}
		}
		return false
	})
	return err
}

// adiosTree returns the node at the path top, under which all the names lie.
func adiosTree(top string, attributes map[string]bp.Attribute, variables map[string][]*bp.Variable) *node {
	nodes, children := map[string]*node{}, map[string][]*node{}
	var at func(name string) *node
	at = func(name string) *node {
		if nodes[name] == nil {
			cut := strings.LastIndex(name, "/")
			nodes[name] = &node{
				name:     name[cut+1:],
				children: func() ([]*node, error) { return children[name], nil },
				attribute: func(key string) attribute {
					return attribute{attributes[name+"/"+key].Numbers, attributes[name+"/"+key].Texts}
				},
			}
			if len(name) > len(top) {
				at(name[:cut])
				children[name[:cut]] = append(children[name[:cut]], nodes[name])
			}
		}
		return nodes[name]
	}
	for name := range attributes {
		at(name[:strings.LastIndex(name, "/")])
	}
	for name, written := range variables {
		at(name).array = adiosArray(written)
	}
	return at(top)
}

// adiosArray takes a variable at each of the steps of an iteration that have it.
func adiosArray(written []*bp.Variable) *array {
	v := written[len(written)-1]
	a := &array{shape: v.Shape, numeric: v.Type != "" && !v.Local}
	a.tiles = bp.Grid{Variable: v, Shape: v.Shape, End: len(v.Shape)}.Tiles
	a.slab = func(start, count []int) (dataset.Column, error) {
		if len(written) > 1 {
			return dataset.Column{}, fmt.Errorf("%s is spread over %d of ADIOS2's steps, which is not supported; copy the series with openpmd-pipe", v.Name, len(written))
		}
		return v.Column(bp.Block{Start: start, Count: count}), nil
	}
	return a
}
