package record_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/trace"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// markedSites lists the sites that the comments of some sources ask for, as listSites does.
func markedSites(t *testing.T, sources ...string) (sites []string) {
	mark := regexp.MustCompile(`(?://|!) (MPI_\w+) (\S+)$`)
	for _, source := range sources {
		text, err := os.ReadFile(filepath.Join("testdata", source))
		check(t, err)
		for i, line := range strings.Split(string(text), "\n") {
			if m := mark.FindStringSubmatch(line); m != nil {
				sites = append(sites, fmt.Sprintf("%s from %s (%s:%d)", m[1], m[2], source, i+1))
			}
		}
	}
	return slices.Sorted(slices.Values(sites))
}

func countSites(tr *trace.Trace) map[string]int {
	counts := map[string]int{}
	for _, s := range tr.Streams {
		for call := range s.Calls(0) {
			counts[tr.Functions[call.Function]+" from "+tr.Sites[call.Site].String()]++
		}
	}
	return counts
}

func listSites(tr *trace.Trace) []string { return slices.Sorted(maps.Keys(countSites(tr))) }

func checkSites(t *testing.T, tr *trace.Trace, sources ...string) {
	t.Helper()
	if got, want := listSites(tr), markedSites(t, sources...); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func reread(t *testing.T, dir string) *trace.Trace {
	tr, err := trace.ReadRecording(dir)
	check(t, err)
	return tr
}

func TestSitesInC(t *testing.T) {
	for m, flags := range map[testenv.MPI][]string{testenv.OpenMPI: {"-g", "-O3"}, testenv.MPICH: {"-gdwarf-4", "-O2", "-no-pie", "-Wl,--build-id=none"}} {
		t.Run(string(m), func(t *testing.T) {
			t.Parallel()
			build := func(source string, more ...string) string {
				return compile(t, m.Tool(t, "mpicc"), source, append(more, flags[:2]...)...)
			}
			tr := run(t, m.Launch(t, 2, build("sites.c", append(flags, "-ldl")...), build("plugin.c", "-shared", "-fPIC", "-DFIRST"), build("plugin.c", "-shared", "-fPIC")))
			checkSites(t, tr, "sites.c", "plugin.c")
			for site, calls := range countSites(tr) {
				if strings.HasPrefix(site, "MPI_Barrier") && calls != 2*20 {
					t.Errorf("%d calls of %s", calls, site)
				}
			}
		})
	}
}

func TestSitesInCxx(t *testing.T) {
	for m, level := range map[testenv.MPI]string{testenv.OpenMPI: "-O0", testenv.MPICH: "-O2"} {
		t.Run(string(m), func(t *testing.T) {
			t.Parallel()
			checkSites(t, run(t, m.Launch(t, 1, compile(t, m.Tool(t, "mpicxx"), "sites.cpp", "-g", "-w", level))), "sites.cpp")
		})
	}
}

func hasLine(site trace.Site) bool { return site.Line > 0 }

func TestLinesComeOnlyFromTheBuildThatRan(t *testing.T) {
	for _, id := range []string{"sha1", "none"} {
		t.Run("build ID "+id, func(t *testing.T) {
			t.Parallel()
			objcopy := func(args ...string) { testenv.Output(t, testenv.Command(t, testenv.Require(t, "objcopy"), args...)) }
			build := func(more ...string) string {
				return compile(t, testenv.MPICH.Tool(t, "mpicc"), "sites.c", append(more, "-g", "-O2", "-ldl", "-Wl,--build-id="+id)...)
			}
			// The other build has the same code, and differs only in its debug information.
			program, other := build(), build("-fdebug-prefix-map=testdata=elsewhere")
			debug := filepath.Join(filepath.Dir(program), "lines")
			objcopy("--only-keep-debug", "--compress-debug-sections", program, debug)
			objcopy("--strip-debug", "--add-gnu-debuglink="+debug, program)
			tr := run(t, testenv.MPICH.Launch(t, 1, program))
			checkSites(t, tr, "sites.c")

			objcopy("--only-keep-debug", other, debug)
			if sites := reread(t, tr.Path).Sites; slices.ContainsFunc(sites, hasLine) || !strings.HasPrefix(sites[1].String(), "main (program+0x") {
				t.Errorf("with another build's debug file: %v", sites)
			}
			check(t, os.Rename(other, program))
			if sites := reread(t, tr.Path).Sites; slices.ContainsFunc(sites, hasLine) || !strings.HasPrefix(sites[1].String(), "program+0x") {
				t.Errorf("after a rebuild: %v", sites)
			}
		})
	}
}

func TestNamesAreKeptFromEarlyInTheRun(t *testing.T) {
	for _, ending := range []string{"finishes", "is killed"} {
		t.Run("and the job "+ending, func(t *testing.T) {
			t.Parallel()
			program, dir := compile(t, testenv.MPICH.Tool(t, "mpicc"), "sites.c", "-g", "-O2", "-ldl"), filepath.Join(t.TempDir(), "run")
			cmd := testenv.Command(t, testenv.NoMPI.Oriel(t), "trace", "record", "-o", dir, "--", testenv.MPICH.Tool(t, "mpirun"), "-np", "1", program, "wait")
			input, err := cmd.StdinPipe()
			check(t, err)
			wait := testenv.Start(t, cmd)
			want := markedSites(t, "sites.c")
			isLast := func(site string) bool { return strings.HasPrefix(site, "MPI_Finalize") }
			early := slices.DeleteFunc(slices.Clone(want), isLast)
			testenv.Await(t, "the names to be stored", func() bool {
				names, _ := os.ReadFile(filepath.Join(dir, "sites.names"))
				return !slices.ContainsFunc(early, func(site string) bool {
					_, line, _ := strings.Cut(strings.TrimSuffix(site, ")"), ":")
					return !strings.Contains(string(names), `"line": `+line)
				})
			})
			check(t, os.Remove(program))
			if ending == "is killed" {
				for _, pid := range append([]int{cmd.Process.Pid}, testenv.Descendants(cmd.Process.Pid)...) {
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
			}
			_ = input.Close() // its reader may be dead
			wait()
			moved := filepath.Join(t.TempDir(), "copy")
			check(t, os.CopyFS(moved, os.DirFS(dir)))
			got := listSites(reread(t, moved))
			if ending == "is killed" { // the rank may outlive its launcher for a moment, and go on
				got, want = slices.DeleteFunc(got, isLast), early
			}
			if !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		})
	}
}
