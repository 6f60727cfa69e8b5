package launcher

import (
	"cmp"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// Family is a group of MPIs that share a binary interface, and can mostly use each other's launchers.
type Family string

// The families.
const (
	None    Family = ""
	OpenMPI Family = "Open MPI"
	MPICH   Family = "MPICH"
)

// The MPIs that derive from a family's own.
const (
	IntelMPI    = "Intel MPI"
	MVAPICH     = "MVAPICH"
	CrayMPICH   = "Cray MPICH"
	SpectrumMPI = "Spectrum MPI"
)

// The plugins that srun's --mpi names.
const (
	PMIx       = "pmix"
	PMI2       = "pmi2"
	CrayShasta = "cray_shasta"
)

// IntelPMILibrary is the variable that names the client library with which Intel MPI talks to srun.
const IntelPMILibrary = "I_MPI_PMI_LIBRARY"

// MPI is what a library or a launcher says of itself.
type MPI struct {
	Family  Family `json:"family"`
	Product string `json:"product,omitempty"` // empty for Open MPI and MPICH themselves
	Version string `json:"version"`
}

// A derived MPI may name its ancestor too, so it comes first.
var signatures = []struct {
	pattern *regexp.Regexp
	MPI
}{
	{regexp.MustCompile(`Spectrum MPI`), MPI{Family: OpenMPI, Product: SpectrumMPI}},
	{regexp.MustCompile(`Open MPI|OpenRTE`), MPI{Family: OpenMPI}},
	{regexp.MustCompile(`Intel\(R\) MPI`), MPI{Family: MPICH, Product: IntelMPI}},
	{regexp.MustCompile(`CRAY MPICH`), MPI{Family: MPICH, Product: CrayMPICH}},
	{regexp.MustCompile(`MVAPICH`), MPI{Family: MPICH, Product: MVAPICH}},
	{regexp.MustCompile(`MPICH|HYDRA`), MPI{Family: MPICH}},
}

// Intel's releases before 2021 are a bare year.
var versionPattern = regexp.MustCompile(`\d+(\.\d+)+|\b20\d\d\b`)

// Identify reads the text of MPI_Get_library_version, or of `mpirun --version`. It goes by the first line
// that names an MPI, since later ones quote the paths and options of the build.
func Identify(text string) MPI {
	for line := range strings.Lines(text) {
		for _, s := range signatures {
			if s.pattern.MatchString(line) {
				return MPI{s.Family, s.Product, versionPattern.FindString(text[strings.Index(text, line):])}
			}
		}
	}
	return MPI{}
}

// Name returns what users call it.
func (m MPI) Name() string { return cmp.Or(m.Product, string(m.Family)) }

func (m MPI) String() string { return strings.TrimSpace(m.Name() + " " + m.Version) }

// Major returns the first number of the version.
func (m MPI) Major() int {
	first, _, _ := strings.Cut(m.Version, ".")
	major, _ := strconv.Atoi(first)
	return major
}

// PMI returns the value of srun's --mpi that this MPI takes as it is usually built. A site's build may take others.
func (m MPI) PMI() string {
	switch {
	case m.Family == OpenMPI, m.Product == IntelMPI && strings.Contains(os.Getenv(IntelPMILibrary), "libpmix"):
		return PMIx
	case m.Product == CrayMPICH:
		return CrayShasta
	}
	return PMI2
}
