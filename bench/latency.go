package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Latency holds the measures that bench/peers/latency/README.md defines. All go through the public API,
// as plain tasks; none uses a recorded graph.
type Latency struct {
	Peer           string  `json:"peer"`
	Transport      string  `json:"transport"`
	RoundTripP50US float64 `json:"roundtrip_p50_us"`
	RoundTripP99US float64 `json:"roundtrip_p99_us"`
	ChainUS        float64 `json:"chain_us"`
	HopUS          float64 `json:"hop_us"`
	FanOutPerS     float64 `json:"fanout_per_s"`
	PayloadGBS     float64 `json:"payload_gb_s"`
	METGUS         float64 `json:"metg_us,omitempty"` // omitted if a busy machine keeps efficiency below 50%

	Efficiency []EfficiencyPoint `json:"-"`
}

// The counts are those of the StarPU peer.
const (
	repeats      = 5
	warmUp       = 200
	samples      = 5000
	chainTasks   = 20_000
	hopTasks     = 2000
	fanOutTasks  = 2000
	payloadWords = 64 << 20 / 8
)

type word = promise.Promise[uint64]

var (
	increment = promise.Register("bench.increment", func(_ *promise.Context, n uint64) (uint64, error) { return n + 1, nil })
	successor = promise.Register("bench.successor", func(_ *promise.Context, p word) (uint64, error) { return p.Value() + 1, nil })
	produce   = promise.Register("bench.produce", func(ctx *promise.Context, value uint64) ([]uint64, error) {
		words, err := promise.Alloc[uint64](ctx, payloadWords)
		for i := range words {
			words[i] = value
		}
		return words, err
	})
	consume = promise.Register("bench.consume", func(_ *promise.Context, p promise.Promise[[]uint64]) (sum uint64, _ error) {
		for _, w := range p.Value() {
			sum += w
		}
		return sum, nil
	})
)

var once = promise.Uses(1)

// driver runs the patterns. It keeps the first error, and after one its timings mean nothing.
type driver struct {
	ctx context.Context
	rt  *promise.Runtime
	err error
}

// MeasureLatency uses ranks 0 and 1 of a runtime whose rank 0 takes tasks.
func MeasureLatency(ctx context.Context, rt *promise.Runtime) (Latency, error) {
	if rt.Ranks() != 2 {
		return Latency{}, fault.Inputf("the latency measures are defined for 2 ranks, not %d", rt.Ranks())
	}
	d := &driver{ctx: ctx, rt: rt}
	result := Latency{Peer: "oriel", Transport: rt.Transport()}
	trips := d.roundTrips()
	result.RoundTripP50US, result.RoundTripP99US = 1e6*percentile(trips, 50), 1e6*percentile(trips, 99)
	result.ChainUS = 1e6 * medianSeconds(d.chain) / chainTasks
	result.FanOutPerS = fanOutTasks / medianSeconds(d.fanOut)
	result.HopUS = 1e6 * medianSeconds(d.hop) / hopTasks
	result.PayloadGBS = 8 * payloadWords / medianSeconds(d.payload) / 1e9
	result.METGUS, result.Efficiency = d.metg()
	return result, d.err
}

func percentile(values []float64, percent int) float64 {
	slices.Sort(values)
	return values[len(values)*percent/100]
}

func seconds(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

func medianSeconds(pattern func()) float64 {
	times := make([]float64, repeats)
	for i := range times {
		times[i] = seconds(pattern)
	}
	return percentile(times, 50)
}

func (d *driver) expect(p word, want uint64) {
	got, err := promise.Get(d.ctx, d.rt, p)
	if err == nil && got != want {
		err = fmt.Errorf("a task gave %d, not %d", got, want)
	}
	if d.err == nil {
		d.err = err
	}
}

func (d *driver) roundTrips() []float64 {
	times := make([]float64, warmUp+samples)
	for i := range times {
		n := uint64(i)
		times[i] = seconds(func() { d.expect(promise.Exec(d.rt, increment, n, promise.On(1), once), n+1) })
	}
	return times[warmUp:]
}

func (d *driver) chain() {
	last := promise.Put(d.rt, uint64(0), once)
	for range chainTasks {
		last = promise.Exec(d.rt, successor, last, once)
	}
	d.expect(last, chainTasks)
}

func (d *driver) hop() {
	last := promise.Put(d.rt, uint64(0), once)
	for i := range hopTasks {
		last = promise.Exec(d.rt, successor, last, promise.On(i%2), once)
	}
	d.expect(last, hopTasks)
}

func (d *driver) fanOut() {
	results := make([]word, fanOutTasks)
	for i := range results {
		results[i] = promise.Exec(d.rt, increment, 0, once)
	}
	for _, p := range slices.Backward(results) {
		d.expect(p, 1)
	}
}

func (d *driver) payload() {
	value := uint64(time.Now().UnixNano()) // so that a stale array would be noticed
	array := promise.Exec(d.rt, produce, value, promise.On(0), once)
	d.expect(promise.Exec(d.rt, consume, array, promise.On(1), once), value*payloadWords)
}
