package record_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/record"
	"github.com/oriel-hpc/oriel/trace/tracefile"
)

func compile(t *testing.T, compiler, source string, flags ...string) string {
	program := filepath.Join(t.TempDir(), "program")
	cmd := testenv.Command(t, compiler, append([]string{filepath.Join("testdata", source), "-o", program}, flags...)...)
	cmd.Env = append(cmd.Env, "OMPI_CC=cc")
	testenv.Output(t, cmd)
	return program
}

func recording(t *testing.T, cmd *exec.Cmd) (dir string) {
	recorder, err := record.Find(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	cmd.Env = append(cmd.Env, recorder.Env(dir, cmd.Args)...)
	return dir
}

func run(t *testing.T, cmd *exec.Cmd) *trace.Trace {
	dir := recording(t, cmd)
	testenv.Output(t, cmd)
	tr, err := trace.ReadRecording(dir)
	if err != nil || tr.Problems != nil {
		t.Fatal(err, tr)
	}
	t.Cleanup(func() { _ = tr.Close() })
	return tr
}

func eachOp(tr *trace.Trace, visit func(rank int, call trace.Call, op trace.Op)) {
	for _, s := range tr.Streams {
		for call, ops := range s.Calls(0) {
			for _, op := range ops {
				visit(s.Rank, call, op)
			}
		}
	}
}

func TestKnownTraffic(t *testing.T) {
	for _, m := range []testenv.MPI{testenv.OpenMPI, testenv.MPICH, testenv.OpenMPI5} {
		t.Run(string(m), func(t *testing.T) {
			t.Parallel()
			program := compile(t, m.Tool(t, "mpicc"), "traffic.c", "-pthread", "-w", "-g")
			tr := run(t, m.Launch(t, 4, program, filepath.Join(t.TempDir(), "file")))
			checkTraffic(t, tr)
			checkRequests(t, tr)
			checkCollectives(t, tr)
			if s := tr.Summary(); s.OneSidedBytes != 4*1024 || s.FileBytesWritten != 4*512 || s.FileBytesRead != 4*256 {
				t.Errorf("one-sided and file bytes: %+v", s)
			}
			if lanes := len(tr.StreamsOf(0)); lanes < 2 {
				t.Errorf("rank 0 has %d streams for its threads", lanes)
			}
			if files, _ := os.ReadDir(tr.Path); len(files) != 1 || files[0].Name() != "node-0-3.events" {
				t.Errorf("the files are %v", files)
			}
			if m == testenv.OpenMPI {
				checkExports(t, tr)
			}
		})
	}
}

func checkTraffic(t *testing.T, tr *trace.Trace) {
	s := tr.Summary()
	delete(s.Calls, "MPI_Waitsome") // how often these are called is up to timing
	delete(s.Calls, "MPI_Testall")
	want := map[string]int64{
		"MPI_Ssend": 2, "MPI_Send": 2, "MPI_Sendrecv": 12, "MPI_Irecv": 52, "MPI_Isend": 52, "MPI_Waitall": 16, "MPI_Waitany": 28,
		"MPI_Startall": 8, "MPI_Request_free": 8, "MPI_Wait": 200_012, "MPI_Comm_free": 12, "MPI_Win_fence": 8,
	}
	for name := range strings.FieldsSeq(`Init_thread Finalize Recv Barrier Recv_init Send_init Cancel Comm_split Comm_dup Mprobe Mrecv
		Intercomm_create Bcast Allreduce Gatherv Scatter Ialltoall Win_allocate Put Get Win_free
		File_open File_write_at_all File_sync File_read_at File_close`) {
		want["MPI_"+name] = 4
	}
	if !maps.Equal(s.Calls, want) {
		t.Errorf("calls:\n got %v\nwant %v", s.Calls, want)
	}
	const messages, bytes = 4 * (1 + 1 + 12 + 2 + 1 + 1), 4 * (10 + 20 + 12*30 + 2*40 + 50 + 60)
	if s.Messages != messages || s.Bytes != bytes || s.MessagesReceived != messages || s.BytesReceived != bytes {
		t.Errorf("want %d messages of %d bytes each way, got %+v", messages, bytes, s)
	}
	comms := map[[3]int]int32{}
	eachOp(tr, func(rank int, _ trace.Call, op trace.Op) {
		from, to := rank, int(op.Peer)
		if op.Kind == trace.Receive {
			from, to = to, from
		} else if op.Kind != trace.Send {
			return
		}
		wantTo, special := map[uint32]int{5: from ^ 2, 6: from ^ 1}[op.Tag]
		if !special {
			wantTo = (from + 1) % 4
		}
		channel := [3]int{from, to, int(op.Tag)}
		if comm, seen := comms[channel]; to != wantTo || op.Bytes != 10*uint64(op.Tag) || seen && comm != op.Comm {
			t.Errorf("rank %d: wrong peer, size or communicator in %+v", rank, op)
		}
		comms[channel] = op.Comm
	})
	if copied := tr.Comms[comms[[3]int{0, 2, 5}]]; !slices.Equal(slices.Collect(copied.Members.All()), []int{2, 0}) || tr.Format == "oriel" && copied.Ordinal != 1 {
		t.Errorf("the copy of the even ranks' communicator is %+v", copied)
	}
}

func checkRequests(t *testing.T, tr *trace.Trace) {
	open, cancelled := map[[2]uint64]bool{}, 0
	eachOp(tr, func(rank int, _ trace.Call, op trace.Op) {
		id, starts := [2]uint64{uint64(rank), op.Request}, op.Kind == trace.Send || op.Kind == trace.Post || op.Kind == trace.Collective
		if op.Request == 0 {
			return
		}
		if open[id] == starts {
			t.Errorf("rank %d: out of turn: %+v", rank, op)
		}
		if open[id] = starts; op.Kind == trace.Cancelled {
			cancelled++
		}
	})
	if slices.Contains(slices.Collect(maps.Values(open)), true) || len(open) == 0 || cancelled != 4 {
		t.Errorf("open requests %v, %d cancelled", open, cancelled)
	}
}

func checkCollectives(t *testing.T, tr *trace.Trace) {
	got := map[string]string{}
	eachOp(tr, func(_ int, call trace.Call, op trace.Op) {
		if op.Kind == trace.Collective && op.Bytes+op.Received > 0 {
			got[fmt.Sprint(tr.Functions[call.Function], " ", op.Peer)] += fmt.Sprintf("%d/%d ", op.Bytes, op.Received)
		}
	})
	want := map[string]string{
		"MPI_Bcast 2": "0/800 0/800 800/0 0/800 ", "MPI_Allreduce -1": "12/12 12/12 12/12 12/12 ", "MPI_Gatherv 1": "4/0 8/40 12/0 16/0 ",
		"MPI_Scatter 0": "28/7 0/7 0/7 0/7 ", "MPI_Ialltoall -1": "32/32 32/32 32/32 32/32 ",
	}
	if !maps.Equal(got, want) {
		t.Errorf("collectives:\n got %q\nwant %q", got, want)
	}
}

func checkExports(t *testing.T, tr *trace.Trace) {
	anchor := filepath.Join(t.TempDir(), "out.otf2")
	if err := tracefile.Export(t.Context(), tr, anchor); err != nil {
		t.Fatal(err)
	}
	if result := testenv.Run(t, testenv.Command(t, testenv.Require(t, "otf2-print"), "-Werror", "--silent", anchor)); result.Status != 0 || result.Stderr != "" {
		t.Errorf("otf2-print: %+v", result)
	}
	back, err := tracefile.Open(anchor)
	if err != nil {
		t.Fatal(err)
	}
	checkTraffic(t, back)
	checkRequests(t, back)
	if got, want := countSites(back), countSites(tr); !maps.Equal(got, want) {
		t.Errorf("sites:\n got %v\nwant %v", got, want)
	}
}

func TestFortran(t *testing.T) {
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		t.Parallel()
		tr := run(t, m.Launch(t, 2, compile(t, m.Tool(t, "mpifort"), "ring.f90", "-g", "-O2")))
		checkSites(t, tr, "ring.f90")
		s := tr.Summary()
		want := map[string]int64{
			"MPI_Init": 2, "MPI_Irecv": 4, "MPI_Isend": 2, "MPI_Waitall": 2, "MPI_Barrier": 4, "MPI_Send": 2, "MPI_Wait": 2,
			"MPI_Allreduce": 2, "MPI_Finalize": 2, "MPI_Sendrecv_replace": 2, "MPI_Allgather": 2,
		}
		if !maps.Equal(s.Calls, want) || s.Bytes != 2*(12+64+20) || s.CollectiveBytes != 2*(4+4) || s.BytesReceived != s.Bytes {
			t.Errorf("got %+v", s)
		}
	})
}

// The program reads the clock around each call, and prints the readings.
func TestCallsLieBetweenTheProgramsOwnReadingsOfTheClock(t *testing.T) {
	t.Parallel()
	const slack = 1000 // ns
	cmd := testenv.MPICH.Launch(t, 1, compile(t, testenv.MPICH.Tool(t, "mpicc"), "timed.c", "-O2"))
	dir := recording(t, cmd)
	readings := strings.Fields(testenv.Output(t, cmd))
	tr, barriers := reread(t, dir), 0
	for call := range tr.Streams[0].Calls(0) {
		if tr.Functions[call.Function] != "MPI_Barrier" {
			continue
		}
		before, _ := strconv.ParseInt(readings[barriers], 10, 64)
		after, _ := strconv.ParseInt(readings[barriers+1], 10, 64)
		if barriers++; tr.Origin+call.Start < before-slack || tr.Origin+call.End > after+slack {
			t.Fatalf("call %d is from %d to %d, and was made from %d to %d", barriers, tr.Origin+call.Start, tr.Origin+call.End, before, after)
		}
	}
	if barriers == 0 || barriers != len(readings)-1 {
		t.Errorf("%d calls, %d readings", barriers, len(readings))
	}
}

func TestSleepIsToldFromWaitingForAFile(t *testing.T) {
	m := testenv.OpenMPI
	tr := run(t, m.Launch(t, 1, compile(t, m.Tool(t, "mpicc"), "sleeps.c")))
	var slept [8]bool
	barriers := 0
	for call, ops := range tr.Streams[0].Calls(0) {
		if tr.Functions[call.Function] == "MPI_Barrier" {
			way := barriers % len(slept)
			slept[way], barriers = slept[way] || ops[0].Kind == trace.Slept, barriers+1
		}
	}
	if slept != [8]bool{true, true, true, true, true, true} {
		t.Error(slept)
	}
}

func TestALimitOnFileSizeEndsTheRecordingAndNotTheProgram(t *testing.T) {
	t.Parallel()
	cmd := testenv.MPICH.Launch(t, 1, compile(t, testenv.MPICH.Tool(t, "mpicc"), "overflow.c"))
	dir := recording(t, cmd)
	testenv.Output(t, cmd)
	if tr := reread(t, dir); len(tr.Problems) != 1 || !strings.Contains(tr.Problems[0], "could write no more") || tr.Summary().Events < 10_000 {
		t.Errorf("%+v", tr.Summary())
	}
}

func TestPrivatelyLoadedMPIAndTheUsersOwnListOfVariables(t *testing.T) {
	t.Setenv("OMPI_MCA_mca_base_env_list", "PATH")
	library := compile(t, testenv.OpenMPI.Tool(t, "mpicc"), "pingpong.c", "-shared", "-fPIC")
	if s := run(t, testenv.OpenMPI.Launch(t, 2, compile(t, "cc", "host.c", "-ldl"), library)).Summary(); s.Messages != 100 {
		t.Errorf("got %+v", s)
	}
}

func TestAProgramKeepsItsWrappersAndItsSanitizer(t *testing.T) {
	t.Parallel()
	mpicc := testenv.OpenMPI.Tool(t, "mpicc")
	program := compile(t, mpicc, "pingpong.c", "-fsanitize=address", compile(t, mpicc, "wrapper.c", "-shared", "-fPIC"))
	cmd := testenv.OpenMPI.Launch(t, 2, "env", "LSAN_OPTIONS=detect_leaks=0", program)
	dir := recording(t, cmd)
	output := testenv.Output(t, cmd)
	if tr, err := trace.ReadRecording(dir); err != nil || tr.Summary().Calls["MPI_Barrier"] != 2 || strings.Count(output, "wrapped") != 2 {
		t.Errorf("%v, %+v, %q", err, tr, output)
	}
}

func TestAnInstallationNeedsNoCompiler(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "gcc")
	prefix := t.TempDir()
	oriel := filepath.Join(prefix, "bin", "oriel")
	testenv.Output(t, testenv.Command(t, "install", "-D", testenv.NoMPI.Oriel(t), oriel))
	record := func() testenv.Result {
		cmd := testenv.Command(t, oriel, "trace", "record", "-o", t.TempDir(), "--", "sh", "-c", "echo $LD_PRELOAD")
		cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+t.TempDir(), "ORIEL_CC=/no/compiler")
		return testenv.Run(t, cmd)
	}
	if result := record(); !strings.Contains(result.Stderr, "there is no C compiler") {
		t.Errorf("before the recorder is installed: %+v", result)
	}
	testenv.Output(t, testenv.Command(t, "make", "-C", testenv.Root(), "install-recorder", "PREFIX="+prefix, "RECORDER="+t.TempDir()))
	if result := record(); !strings.HasSuffix(result.Stdout, "/lib/oriel/liboriel-record.so\n") {
		t.Errorf("afterwards: %+v", result)
	}
}

func TestDeadlockIsSeenLiveAndSurvivesKill(t *testing.T) {
	t.Parallel()
	cmd := testenv.OpenMPI.Launch(t, 2, compile(t, testenv.OpenMPI.Tool(t, "mpicc"), "pingpong.c", "-g"), "hang")
	dir := recording(t, cmd)
	wait := testenv.Start(t, cmd)
	isStuck := func(tr *trace.Trace, err error) bool {
		return err == nil && len(tr.Problems) == 1 && strings.Contains(tr.Problems[0], "(rank 1 in MPI_Barrier at pingpong.c:13; rank 0 in MPI_Recv at pingpong.c:12)") &&
			tr.Summary().MessagesReceived == 100 && tr.Summary().Calls["MPI_Recv"] == 101
	}
	follower := trace.Follow(dir)
	testenv.Await(t, "the deadlock", func() bool { return isStuck(follower.Snapshot()) })
	hasLasted := func(tr *trace.Trace, err error) bool {
		return isStuck(tr, err) && !slices.ContainsFunc(tr.Streams, func(s *trace.Stream) bool {
			call, _ := s.Unfinished()
			return call.Duration() < 1e9
		})
	}
	testenv.Await(t, "both calls to last a second", func() bool { return hasLasted(follower.Snapshot()) })
	for _, pid := range append(testenv.Descendants(cmd.Process.Pid), cmd.Process.Pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	wait()
	if tr, err := trace.ReadRecording(dir); !hasLasted(tr, err) {
		t.Errorf("after the kill: %v, %+v", err, tr)
	}
}

// checkCausality fails if a message arrives before it was sent, by more than a measurement on a busy machine may err.
func checkCausality(t *testing.T, tr *trace.Trace) {
	const slack = 50e6
	var sent, received [2][]int64
	eachOp(tr, func(rank int, call trace.Call, op trace.Op) {
		switch op.Kind {
		case trace.Send:
			sent[rank] = append(sent[rank], call.Start)
		case trace.Receive:
			received[op.Peer] = append(received[op.Peer], call.End)
		}
	})
	for rank := range sent {
		if len(sent[rank]) != 50 || len(received[rank]) != 50 {
			t.Fatalf("rank %d sent %d messages, and %d arrived", rank, len(sent[rank]), len(received[rank]))
		}
		for i, time := range sent[rank] {
			if early := time - received[rank][i]; early > slack {
				t.Fatalf("message %d of rank %d arrives %d ns before it leaves", i, rank, early)
			}
		}
	}
}

// The second host is a stand-in for ssh that, like it, drops the environment. Its clock is a day ahead.
func TestOtherHostsGetTheRecorderAndTheirClocksAreAligned(t *testing.T) {
	t.Parallel()
	if testenv.Run(t, testenv.Command(t, testenv.Require(t, "unshare"), "--time", "true")).Status != 0 {
		t.Skip("time namespaces need root")
	}
	agent := filepath.Join(t.TempDir(), "remote")
	script := "#!/bin/sh\nshift\nexec env -i PATH=\"$PATH\" unshare --time --monotonic 86400 --fork sh -c \"$*\"\n"
	if err := os.WriteFile(agent, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	program := compile(t, testenv.OpenMPI.Tool(t, "mpicc"), "pingpong.c")
	tr := run(t, testenv.OpenMPI.Mpirun(t, "--mca", "plm_rsh_agent", agent, "--mca", "btl", "self,tcp", "--mca", "if_base_do_not_resolve", "1",
		"--host", "localhost:1,127.0.0.2:2", "-x", "PATH", "-np", "3", program))
	checkCausality(t, tr)
	if files, _ := os.ReadDir(tr.Path); len(files) != 2 || files[0].Name() != "node-1-2.events" {
		t.Errorf("the files are %v", files)
	}
}
