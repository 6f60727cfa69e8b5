package tracepanel

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/record"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

func openPage(t *testing.T, path string) *browsertest.Page {
	page := browsertest.Open(t, serve(t, path))
	browsertest.Eval[bool](page, helpers)
	return page
}

// slowToStart writes 4 ranks that spend a second in MPI_Init, 6 ms in their own calls, and a second in MPI_Finalize.
func slowToStart(t *testing.T) string {
	dir := t.TempDir()
	names := &trace.Names{
		Functions: []string{"MPI_Init", "MPI_Finalize", "MPI_Allreduce", "MPI_Send"},
		Comms:     []trace.Comm{{Name: "world", Members: trace.AllRanks(4)}},
	}
	for rank := range 4 {
		w := trace.NewNodeWriter(dir, names, trace.NodeInfo{First: rank, Count: 1, Ranks: 4})
		w.Add(rank, trace.Call{End: 1e9, Comm: trace.None}, nil)
		for i := range int64(60) {
			w.Add(rank, trace.Call{Start: 1e9 + i*1e5, End: 1e9 + i*1e5 + 5e4, Function: int32(2 + i%2)}, nil)
		}
		w.Add(rank, trace.Call{Start: 1006e6, End: 2006e6, Function: 1, Comm: trace.None}, nil)
		check(t, w.Close())
	}
	return dir
}

func TestKeysPlaybackAndReload(t *testing.T) {
	page := openPage(t, slowToStart(t))
	press := func(keys string) { page.Do(chromedp.KeyEvent(keys)) }
	const paused, playing = `$(".trace-play").dataset.playing === "false"`, `$(".trace-play").dataset.playing === "true"`

	// Nothing has been clicked yet.
	page.Await(`now() >= 1e9`)
	press(kb.End)
	page.Await(`now() === 1006e6 && ` + paused)
	press(kb.Home + kb.ArrowRight + kb.ArrowRight + kb.ArrowLeft)
	page.Await(`now() === 1e9 + 1e4`)

	// A control that was clicked does not keep the keys, and one that was reached with Tab does.
	page.Click(`input[value="MPI_Send"]`)
	press(" ")
	page.Await(playing + ` && !$("input[value=MPI_Send]").checked`)
	page.Click(".trace-play")
	page.Await(paused)
	press(" ")
	page.Await(playing)
	press(kb.Home)
	page.Await(`now() === 1e9`)
	page.Click(`[aria-label="Seconds to"]`)
	press(kb.Tab + kb.ArrowDown + kb.Tab + kb.ArrowDown)
	page.Await(`$("[name=comm]").value === "0" && $("[name=shortest]").value === "1000"`)
	page.Click(`[aria-label="Ranks from"]`)
	press(kb.End + kb.Backspace + "1" + kb.Tab + "9" + kb.Tab)
	page.Await(`$("[aria-label='Ranks to']").value === "3" && now() === 1e9`)

	// The strip of phases also leaves out MPI_Init and MPI_Finalize.
	page.Drag(page.At(".trace-phases", 0.25, 0.5), page.At(".trace-phases", 0.5, 0.5))
	press(kb.End)
	browsertest.Eval[bool](page, `set(".trace-speed", 4)`)
	const chosen = `Math.abs(now() - 1003e6) < 2e4 && Math.abs($("[aria-label='Seconds from']").value - 1.0015) < 2e-5 && ` + paused + ` &&
		$("[aria-label='Ranks from']").value === "1" && side() === 3 && $(".trace-speed").value === "4" &&
		!$("input[value=MPI_Send]").checked && orange() === 0 && green() > 0 && $("[name=comm]").value === "0" && $("[name=shortest]").value === "1000"`
	page.Await(chosen)
	page.Do(chromedp.Reload())
	browsertest.Eval[bool](page, helpers)
	page.Await(chosen)
	page.Screenshot("trace-reloaded")

	press(kb.Escape + kb.Home)
	page.Await(`now() === 1e9 && $("[aria-label='Ranks from']").value === "0"`)
	page.Click(`[aria-label="Ranks to"]`)
	press(kb.Tab + "0" + kb.Tab)
	page.Click(".trace-stage")
	press(kb.Home)
	page.Await(`now() === 0`)
}

func TestADeadlockedCallRises(t *testing.T) {
	dir, program := t.TempDir(), filepath.Join(t.TempDir(), "pingpong")
	testenv.Output(t, testenv.Command(t, testenv.MPICH.Tool(t, "mpicc"), testenv.Root("trace", "record", "testdata", "pingpong.c"), "-o", program))
	recorder, err := record.Find(t.Context())
	check(t, err)
	page := openPage(t, dir)
	cmd := testenv.MPICH.Launch(t, 2, program, "hang")
	cmd.Env = append(cmd.Env, recorder.Env(dir, cmd.Args)...)
	wait := testenv.Start(t, cmd)
	page.Await(`$(".trace-problems").textContent.includes("(rank 1 in MPI_Barrier; rank 0 in MPI_Recv)")`)
	stuckBy := browsertest.Eval[float64](page, `$("[aria-label='Seconds to']").value * 1e9`)
	page.Await(fmt.Sprint("now() > 1.5e9 + ", stuckBy))
	for _, pid := range append(testenv.Descendants(cmd.Process.Pid), cmd.Process.Pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended with its parent
	}
	wait()

	page.Do(chromedp.Reload())
	browsertest.Eval[bool](page, helpers)
	page.Await(`$(".trace-late").textContent.includes("incomplete") && !$(".trace-late").textContent.includes("No rank is late")`)
	hidePanes(page)
	page.Do(chromedp.KeyEvent(kb.End))
	// Where the particle is depends on how long the run took, so the pointer searches the top fifth of the picture.
	const found = `/in progress: MPI_Recv on rank 0, from [\d.]+ s for [1-9][\d.]* s, and has not returned/.test($(".trace-details").textContent)`
	step := 0
	testenv.Await(t, "the pointer to find the call", func() bool {
		if browsertest.Eval[bool](page, found) {
			return true
		}
		step++
		page.Mouse("mouseMoved", page.At(".trace-stage", 0.28, 0.05+0.01*float64(step%16)))
		return false
	})
	page.Screenshot("trace-deadlock")
}
