package promise_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func TestMain(m *testing.M) {
	if rank := os.Getenv("RANK_WITH_EXTRA_ACTION"); rank != "" && rank == os.Getenv("OMPI_COMM_WORLD_RANK") {
		promise.Register("extra", func(ctx, int) (int, error) { return 0, nil })
	}
	promise.Main(m.Run)
}

// scenarios need three ranks, and run on every transport.
var scenarios = []func(*testing.T){
	valuesAndDependencies, errorsFlowToDependants, programSettlesItsOwn, cancellationReachesTheAction,
	closeCancelsWhatRuns, misuseIsNamed, topicsCrossRanks, fastDriverIsHeldBack, observerSeesTasksAndTransfers,
	payloadsBypassRankZero, arraysComeAndGoWithTheProgram, moveWaitsForReaders, moveNeverChangesAnotherPromise,
	steadyLoopAllocatesNothing, workingSetSpills, referencesLeaveArraysInPlace, needsAreSharedAndEvicted,
	replaysOverlapAndFailAlone, carriedValuesMoveFromReplayToReplay, cancelledReplayStopsItsTasks,
	concurrentRandomPrograms, abnormalEndsReject, argumentsAreTheTasksOwn, closeIsSafeFromAnywhere,
	gatheredResultsStandAlone, onlyMoveLetsATaskWrite, fastPublisherIsHeldBack, callbacksPublishInACircle,
	aStragglerMayReadItsContext, aDraftIsPutInPlace,
}

func runScenarios(t *testing.T) {
	for _, scenario := range scenarios {
		name := runtime.FuncForPC(reflect.ValueOf(scenario).Pointer()).Name()
		t.Run(name[strings.LastIndex(name, ".")+1:], scenario)
	}
}

func TestEmbedded(t *testing.T) { runScenarios(t) }

// start returns a runtime of three ranks. The test must leave every table and store empty.
func start(t *testing.T, config promise.Config) *promise.Runtime {
	t.Helper()
	config.Ranks = 3
	rt, err := promise.Start(config)
	must(t, err)
	t.Cleanup(func() {
		if !t.Failed() {
			awaitEmpty(t, rt)
		}
		must(t, rt.Close())
	})
	return rt
}

func awaitEmpty(t *testing.T, rt *promise.Runtime) {
	t.Helper()
	testenv.Await(t, "empty tables and stores", func() bool {
		return !slices.ContainsFunc(usage(t, rt), func(u promise.Usage) bool {
			return u.Promises+u.Held > 0 || u.Arrays+u.Spilled+u.OnDevice > 0
		})
	})
}

func usage(t *testing.T, rt *promise.Runtime) []promise.Usage {
	t.Helper()
	ranks, err := rt.Usage(patient(t))
	must(t, err)
	return ranks
}

func get[T any](t *testing.T, rt *promise.Runtime, p promise.Promise[T]) T {
	t.Helper()
	value, err := promise.Get(patient(t), rt, p)
	must(t, err)
	return value
}

// getError wants an error that is target, or with nil any error.
func getError[T any](t *testing.T, rt *promise.Runtime, p promise.Promise[T], target error) error {
	t.Helper()
	_, err := promise.Get(patient(t), rt, p)
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Fatalf("got the error %v, want %v", err, target)
	}
	return err
}

func wantState(t *testing.T, rt *promise.Runtime, p promise.Handle, want promise.State) {
	t.Helper()
	state, _ := rt.State(p)
	equal(t, state, want)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func contains(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("the error %q lacks %q", err, part)
		}
	}
}

// patient is a context that outlasts the test's own, for its clean-up, but not a hang.
func patient(t *testing.T) context.Context {
	c, cancel := context.WithTimeout(context.Background(), testenv.Timeout)
	t.Cleanup(cancel)
	return c
}
