package doctor

import (
	"errors"
	"strings"

	_ "github.com/oriel-hpc/oriel/dataset/formats" // declares the libraries of file formats
	"github.com/oriel-hpc/oriel/internal/dynlib"
	_ "github.com/oriel-hpc/oriel/trace/otf2" // declares OTF2's
)

// checkLibraries loads each library that oriel would load when a file needs it.
func checkLibraries() (findings []Finding) {
	for _, library := range dynlib.All() {
		topic := strings.ToLower(library.Name)
		found, err := library.Find()
		if missing, ok := errors.AsType[*dynlib.MissingError](err); ok {
			findings = append(findings, Finding{topic, Note, missing.Reason, "only " + library.For + " need it: " + missing.Remedy})
		} else if err != nil {
			findings = append(findings, Finding{topic, Problem, "it crashes as it is loaded", "set " + library.Variable + " to the path of another build"})
		} else {
			findings = append(findings, Finding{Topic: topic, Level: OK, Found: strings.TrimPrefix(found.Version+", "+found.Path, ", ")})
		}
	}
	return findings
}
