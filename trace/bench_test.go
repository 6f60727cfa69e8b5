package trace

import (
	"math/rand/v2"
	"testing"
)

// BenchmarkDecode gives the time for each call, of scanning a stream and of walking it with its ops.
func BenchmarkDecode(b *testing.B) {
	const calls = 300_000
	var builder Builder
	builder.Names = testNames
	random := rand.New(rand.NewPCG(1, 2))
	for i, now := 0, int64(0); i < calls; i++ {
		start := now + []int64{1e6, 100, 100}[i%3] + random.Int64N(20)
		now = start + []int64{2000, 4000, 1e6}[i%3] + random.Int64N(500)
		builder.Add(0, Call{Start: start, End: now, Function: int32(i % 3)}, []Op{{Kind: Send, Peer: 1, Bytes: 8192, Tag: 3}})
	}
	perCall := func(name string, pass func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				pass()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*calls), "ns/call")
		})
	}
	s := builder.Finish("test", 3, nil).Streams[0]
	perCall("scan", func() { builder.Finish("test", 3, nil) })
	perCall("walk", func() {
		for range s.Calls(0) {
			continue
		}
	})
}
