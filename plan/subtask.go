package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const subtaskStart = substitutionStart + "include]"

// instance is a model expanded with one set of arguments.
type instance struct {
	makers map[string][]*Operation
	taken  map[*operationSet]map[string]bool // the variables that each set already has the ways to
}

type instanceKey struct {
	source    *source
	arguments string
}

// madeIn is a variable of one included model.
type madeIn struct {
	source   *source
	variable string
}

// subtaskMaker is how the first subtask that needed a variable makes it.
type subtaskMaker struct {
	ways []*Operation
	at   Position
}

// subtask expands %{[include][model][variable][K=V]...}. It adds the operations that
// can lead to the variable, and stands for the variable's name.
func (s *scope) subtask(at Position, words []string) (string, error) {
	if len(words) < 2 {
		return "", at.errorf("write a subtask as %%{[include][model][variable][NAME=value]...}")
	}
	src, err := s.find(at, words[0])
	if err != nil {
		return "", err
	}
	arguments := map[string]string{}
	if err := parseArguments(at, slices.DeleteFunc(words[2:], func(w string) bool { return w == "" }), arguments); err != nil {
		return "", err
	}
	model, err := s.instantiate(at, src, arguments)
	if err != nil {
		return "", err
	}
	for name := range strings.SplitSeq(words[1], ",") {
		name = s.model.Variable(name)
		if len(model.makers[name]) == 0 {
			known := slices.Sorted(maps.Keys(model.makers))
			return "", at.errorf("%s has no operation that makes %q%s; it makes: %s", src.name, name, suggest(name, known), someOf(known))
		}
		if err := s.take(at, model, name); err != nil {
			return "", err
		}
	}
	return words[1], nil
}

func (s *scope) instantiate(at Position, src *source, arguments map[string]string) (*instance, error) {
	key := instanceKey{src, fmt.Sprintf("%q", arguments)}
	if known := s.instances[key]; known != nil {
		return known, nil
	}
	operations := &operationSet{}
	if _, err := s.expandFile(src, &expansion{at: at}, arguments, operations); err != nil {
		return nil, err
	}
	s.instances[key] = &instance{makersOf(operations.list), map[*operationSet]map[string]bool{}}
	return s.instances[key], nil
}

// take adds every way to a variable, and to all that those ways need.
func (s *scope) take(at Position, model *instance, variable string) error {
	taken := model.taken[s.operations]
	if taken == nil {
		taken = map[string]bool{}
		model.taken[s.operations] = taken
	}
	for queue := []string{variable}; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if taken[name] {
			continue
		}
		taken[name] = true
		if err := s.checkClash(at, name, model.makers[name]); err != nil {
			return err
		}
		for _, op := range model.makers[name] {
			s.operations.add(op)
			queue = append(queue, op.Inputs...)
		}
	}
	return nil
}

// checkClash refuses two subtasks of one model that mean different things by one file.
// They would pass for alternatives, and one of them would silently get the other's result.
func (s *scope) checkClash(at Position, variable string, ways []*Operation) error {
	if len(ways) == 0 {
		return nil
	}
	made := madeIn{ways[0].At.source, variable}
	first, ok := s.makers[made]
	if !ok {
		s.makers[made] = subtaskMaker{ways, at}
		return nil
	}
	if slices.EqualFunc(first.ways, ways, func(a, b *Operation) bool { return a.Fingerprint() == b.Fingerprint() }) {
		return nil
	}
	return at.errorf("this subtask and the one at %s both make %q, with different arguments; put the argument in that variable's name in %s",
		first.at.withColumn(), made.variable, made.source.name)
}

// makersOf lists the operations that make each variable.
func makersOf(operations []*Operation) map[string][]*Operation {
	makers := map[string][]*Operation{}
	for _, op := range operations {
		for _, name := range op.Outputs {
			makers[name] = append(makers[name], op)
		}
	}
	return makers
}
