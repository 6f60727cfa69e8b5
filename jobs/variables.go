package jobs

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Variables looks up an environment variable, as [os.LookupEnv] does.
type Variables func(name string) (value string, set bool)

var (
	// reference matches ${NAME} and $NAME, and the $$ that makes either of them text.
	reference    = regexp.MustCompile(`\$\$[\w{]|\$\{[^}/]*\}|\$\w+`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	dollar       = regexp.MustCompile(`\$[\w{]`)
)

// expandVariables replaces ${NAME} in each path of the job, unless variables is nil.
func (j *Job) expandVariables(variables Variables) (first error) {
	if variables == nil {
		return nil
	}
	j.eachPath(func(at place, path *string) {
		var err error
		if *path, err = expandPath(*path, variables, at.isOutput()); err != nil && first == nil {
			first = at.fail(err)
		}
	})
	return first
}

// ExpandOutput replaces ${NAME} in the path of something that is to be written.
func ExpandOutput(path string, variables Variables) (string, error) {
	return expandPath(path, variables, true)
}

// expandPath refuses a bare $NAME that was surely meant as a variable, since a folder or file of that very name would be made.
func expandPath(path string, variables Variables, isOutput bool) (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(path, func(found string) string {
		name, braced := strings.Trim(found, "${}"), strings.HasPrefix(found, "${")
		value, set := variables(name)
		leads := strings.HasPrefix(path, found+"/")
		var problem error
		switch {
		case strings.HasPrefix(found, "$$"):
			return found[1:]
		case !braced && (leads || set && isOutput):
			problem = fmt.Errorf("%s would stay in the path as it is; write ${%s} for the variable, or $%[1]s for that very name", found, name)
		case !braced:
			return found
		case !variableName.MatchString(name):
			problem = fmt.Errorf("%s is not a variable's name in braces; write ${NAME}, or $%[1]s for that very name", found)
		case !set:
			problem = fmt.Errorf("the variable %s is not set; export it, or write the path out in full", name)
		case value == "" && leads:
			problem = fmt.Errorf("the variable %s is empty, so the path would start at /; give it a folder", name)
		}
		err = cmp.Or(err, problem)
		return value
	})
	return expanded, err
}

// escapeVariables returns the text that expands to a path.
func escapeVariables(path string) string { return dollar.ReplaceAllString(path, "$$$0") }
