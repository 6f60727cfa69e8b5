// Soak measures what a long job costs the runtime: each rank's memory over ten million tasks,
// and its processor time while nothing happens. With -wake it measures the first frame after an idle spell instead.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"syscall"
	"time"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

type usage struct {
	PeakKiB int64
	CPU     time.Duration
}

var (
	measure = promise.RegisterImpure("measure", func(*promise.Context, struct{}) (usage, error) {
		var u syscall.Rusage
		err := syscall.Getrusage(syscall.RUSAGE_SELF, &u)
		return usage{u.Maxrss, time.Duration(u.Utime.Nano() + u.Stime.Nano())}, err
	})
	// step's value has an array, so that lineage is kept too.
	step = promise.Register("step", func(_ *promise.Context, p promise.Promise[[]int64]) ([]int64, error) {
		p.Value()[0]++
		return p.Value(), nil
	})
)

func measureAll(rt *promise.Runtime) ([]usage, error) {
	var all []promise.Promise[usage]
	for rank := range rt.Ranks() {
		all = append(all, promise.Exec(rt, measure, struct{}{}, promise.On(rank), promise.Uses(1)))
	}
	return promise.Get(context.Background(), rt, promise.All(rt, all, promise.Uses(1)))
}

func soak(rt *promise.Runtime, idle time.Duration) error {
	const early, tasks = 1_000_000, 10_000_000
	var samples [3][]usage
	var errs [4]error
	last := promise.Put(rt, make([]int64, 64))
	for i := range tasks {
		if last = promise.Exec(rt, step, promise.Move(last)); i == early {
			samples[0], errs[0] = measureAll(rt)
		}
	}
	counted, err := promise.Get(context.Background(), rt, last)
	if errs[3] = err; err == nil && counted[0] != tasks {
		return fmt.Errorf("%d tasks counted to %d", tasks, counted[0])
	}
	samples[1], errs[1] = measureAll(rt)
	time.Sleep(idle)
	samples[2], errs[2] = measureAll(rt)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	fmt.Println("| rank | peak MiB after 1 million tasks | after 10 million | share of a core when idle |\n|--:|--:|--:|--:|")
	for rank := range rt.Ranks() {
		fmt.Printf("| %d | %d | %d | %.2f%% |\n", rank, samples[0][rank].PeakKiB>>10, samples[1][rank].PeakKiB>>10,
			100*float64(samples[2][rank].CPU-samples[1][rank].CPU)/float64(idle))
	}
	return nil
}

func main() {
	idle := flag.Duration("idle", 10*time.Second, "the length of an idle spell")
	wakes := flag.Bool("wake", false, "print a row: ranks, and the ms of a frame, of the median first frame and of the slowest")
	flag.Parse()
	run := soak
	if *wakes {
		run = wake
	}
	promise.Main(func() int {
		rt, err := promise.Start(promise.Config{})
		if err == nil {
			err = errors.Join(run(rt, *idle), rt.Close())
		}
		if err != nil {
			log.Print(err)
			return 1
		}
		return 0
	})
}
