// Squares runs actions of its own on oriel's runtime, from another module.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

var square = promise.Register("square", func(_ *promise.Context, n int) (int, error) { return n * n, nil })

func main() {
	promise.Main(func() int {
		rt, err := promise.Start(promise.Config{})
		if err != nil {
			log.Fatal(err)
		}
		defer rt.Close()
		var squares []promise.Promise[int]
		for n := range 4 {
			squares = append(squares, promise.Exec(rt, square, n))
		}
		values, err := promise.Get(context.Background(), rt, promise.All(rt, squares))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(rt.Transport(), values)
		return 0
	})
}
