package promise_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

var (
	square = promise.Register("square", func(_ *promise.Context, x int) (int, error) { return x * x, nil })
	plus   = promise.Register("plus", func(_ *promise.Context, pair [2]promise.Promise[int]) (int, error) {
		return pair[0].Value() + pair[1].Value(), nil
	})
)

func Example() {
	rt, err := promise.Start(promise.Config{Ranks: 3})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	once := promise.Uses(1)
	nine, sixteen := promise.Exec(rt, square, 3, once), promise.Exec(rt, square, 4, once)
	fmt.Println(promise.Get(context.Background(), rt, promise.Exec(rt, plus, [2]promise.Promise[int]{nine, sixteen}, once)))
	// Output: 25 <nil>
}

var double = promise.Register("double", func(_ *promise.Context, p promise.Promise[[]float32]) ([]float32, error) {
	values := p.Value()
	for i := range values {
		values[i] *= 2
	}
	return values, nil
})

func ExampleMove() {
	rt, _ := promise.Start(promise.Config{})
	defer rt.Close()

	before := promise.Put(rt, []float32{1, 2, 3})
	after := promise.Exec(rt, double, promise.Move(before))
	fmt.Println(promise.Get(context.Background(), rt, after))
	fmt.Println(promise.Get(context.Background(), rt, before))
	// Output:
	// [2 4 6] <nil>
	// [] promise used after Move
}

func ExampleAny() {
	rt, _ := promise.Start(promise.Config{})
	defer rt.Close()

	slow, quick := promise.New[int](rt), promise.Exec(rt, square, 7)
	fmt.Println(promise.Get(context.Background(), rt, promise.Any(rt, []promise.Promise[int]{slow, quick})))
	rt.Cancel(slow)
	fmt.Println(rt.State(slow))
	// Output:
	// 49 <nil>
	// cancelled cancelled
}

var (
	dictionary = promise.NewNeed("dictionary", func(_ *promise.Context, language string) (*strings.Replacer, error) {
		fmt.Println("loading", language)
		return strings.NewReplacer("one", "un", "two", "deux"), nil
	})
	translate = promise.Register("translate", func(ctx *promise.Context, text string) (string, error) {
		words, err := dictionary.Get(ctx, "French")
		if err != nil {
			return "", err
		}
		return words.Replace(text), nil
	})
)

func ExampleNewNeed() {
	rt, _ := promise.Start(promise.Config{Ranks: 4})
	defer rt.Close()

	for _, text := range []string{"one", "two"} {
		fmt.Println(promise.Get(context.Background(), rt, promise.Exec(rt, translate, text, dictionary.For("French"))))
	}
	// Output:
	// loading French
	// un <nil>
	// deux <nil>
}

func ExampleRecord() {
	rt, _ := promise.Start(promise.Config{Ranks: 3})
	defer rt.Close()

	zero := promise.Put(rt, 0)
	accumulate, err := promise.Record(rt, func(g *promise.Graph, term promise.Promise[int]) promise.Promise[int] {
		total := promise.Carry(g, zero)
		next := promise.Exec(g, plus, [2]promise.Promise[int]{total.Previous, term})
		total.Next(next)
		return next
	})
	if err != nil {
		log.Fatal(err)
	}
	defer accumulate.Close()
	for _, term := range []int{1, 10, 100} {
		fmt.Println(promise.Get(context.Background(), rt, accumulate.Replay(term, promise.Uses(1))))
	}
	// Output:
	// 1 <nil>
	// 11 <nil>
	// 111 <nil>
}

var (
	progress = promise.NewTopic[string]("progress")
	report   = promise.RegisterImpure("report", func(ctx *promise.Context, text string) (bool, error) {
		return true, progress.PublishOn(ctx, 0, fmt.Sprint(text, " on rank ", ctx.Rank()))
	})
)

func ExampleTopic() {
	rt, _ := promise.Start(promise.Config{Ranks: 2})
	defer rt.Close()

	heard := make(chan string)
	progress.React(rt, func(message string) { heard <- message })
	promise.Exec(rt, report, "halfway")
	fmt.Println(<-heard)
	// Output: halfway on rank 1
}
