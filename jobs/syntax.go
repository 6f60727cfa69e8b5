package jobs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// slips are what people most often type that TOML does not allow. The first that a line matches is named.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("[\u00a0“”‘’−]"), "retype its no-break space, curly quote or typeset minus in plain characters"},
	{regexp.MustCompile(`"[^"]*\$[^"]*\\`), "put a formula in 'single quotes', which keep its backslashes"},
	{regexp.MustCompile(`=\s*(True|TRUE|False|FALSE|yes|no|on|off)\s*(#|$)`), "write true or false"},
	{regexp.MustCompile(`=\s*\(`), "write a list in square brackets"},
	{regexp.MustCompile(`^[^"'#]*([=\[,\s-]\.\d|\d\.([,\]\seE]|$))`), "write a digit on both sides of a decimal point"},
	{regexp.MustCompile(`=\s*([\pL/~$*.]|\d[\d:.-]*\pL|\d[\d-]*:)`), "put text in quotes"},
	{regexp.MustCompile(`=\s*-?\d[\d.]*\s*,`), "write a list in square brackets, and a fraction with a point"},
}

// syntaxError quotes the line that the parser refused.
func syntaxError(path string, text []byte, err error) error {
	where, quoted, hint := path, "", dataFileHint(path)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ := located.Position()
		where = fmt.Sprintf("%s, line %d", path, row)
		if lines := strings.SplitN(string(text), "\n", row+1); hint == "" && row <= len(lines) {
			line := strings.TrimSpace(lines[row-1])
			quoted = fmt.Sprintf(", in %.80q", line)
			for _, slip := range slips {
				if hint == "" && slip.pattern.MatchString(line) && !strings.Contains(err.Error(), "already") {
					hint = "; " + slip.advice
				}
			}
		}
	}
	return fault.Inputf("%s: not valid TOML: %s%s%s", where, strings.TrimPrefix(err.Error(), "toml: "), quoted, hint)
}

func dataFileHint(path string) string {
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		return ""
	}
	return "; if it is a data file, use 'oriel render'"
}

// checkTimes refuses a bare 10:00. To TOML 1.1 that is ten hours, and to Slurm ten minutes.
func checkTimes(path string, text []byte) (err error) {
	walk(text, func(at place, line int, value *unstable.Node) {
		if value != nil && value.Kind == unstable.LocalTime && bytes.Count(value.Data, []byte(":")) == 1 && err == nil {
			err = fault.Inputf(`%s, line %d: %s: %s could be hours or minutes; write it as "HH:MM:SS"`, path, line, at.key, value.Data)
		}
	})
	return err
}

// checkPanelParts refuses a layer or a camera that stands between two panels. To TOML it is the whole job's, which is hardly meant.
func checkPanelParts(path string, text []byte) (err error) {
	var inPanel bool
	var stray error
	walk(text, func(at place, line int, _ *unstable.Node) {
		switch {
		case strings.HasPrefix(at.key, panelKey+"#"):
			inPanel, err = true, cmp.Or(err, stray)
		case inPanel && (at.key == "layer" || at.key == "camera" || at.key == "keyframe"):
			stray = cmp.Or(stray, fault.Inputf("%s, line %d: this %s would be that of all panels; for the panel above it write panel.%[3]s, or else move it above them all", path, line, at.key))
		}
	})
	return err
}
