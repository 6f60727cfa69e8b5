package plan

import (
	"math"
	"slices"
)

// landmark is a set of steps of which every plan has at least one,
// and the share of each one's cost that it has claimed.
type landmark struct {
	steps []int32
	share float64
}

// cutter finds landmarks by the LM-cut method (Helmert and Domshlak, 2009). Each takes its share
// out of its steps' costs, so the shares add up to a lower bound on the cost of any plan.
type cutter struct {
	*graph
	// residual is each step's cost less the shares claimed from it; +Inf forbids the step.
	residual []float64
	// targets are the variables to reach: the goals, and more as the search commits to steps.
	targets []int32

	distance []float64 // per variable: the cost of the dearest chain in the cheapest way to it
	maker    []int32   // per variable: the step that gives that distance
	critical []int32   // per step: its farthest input, or -1 if it has none
	missing  []int32   // per step: inputs not reached yet
	zone     []zone
	sources  []int32 // steps without inputs
	queue    distanceQueue
	stack    []int32
	found    []int32
}

type zone uint8

const (
	unvisited zone = iota
	nearGoal       // leads to the goal at no cost
	nearStart      // is reached without passing through nearGoal
)

var infinity = math.Inf(1)

func newCutter(g *graph) *cutter {
	c := &cutter{
		graph:    g,
		residual: make([]float64, len(g.steps)),
		critical: make([]int32, len(g.steps)),
		missing:  make([]int32, len(g.steps)),
		distance: make([]float64, g.variables),
		maker:    make([]int32, g.variables),
		zone:     make([]zone, g.variables),
	}
	for i, st := range g.steps {
		if len(st.inputs) == 0 {
			c.sources = append(c.sources, int32(i))
		}
	}
	c.reset()
	return c
}

// reset goes back to the graph's own costs and goals.
func (c *cutter) reset() {
	c.targets = slices.Clone(c.goals)
	for i, st := range c.steps {
		c.residual[i] = st.cost
	}
}

// measure computes every distance afresh from the residual costs.
func (c *cutter) measure() {
	for v := range c.distance {
		c.distance[v] = infinity
	}
	for s := range c.steps {
		c.missing[s], c.critical[s] = int32(len(c.steps[s].inputs)), -1
	}
	for _, s := range c.sources {
		c.offer(s, c.residual[s])
	}
	for v, ok := c.nextNearest(); ok; v, ok = c.nextNearest() {
		for _, s := range c.users[v] {
			if c.missing[s]--; c.missing[s] == 0 {
				c.critical[s] = v
				c.offer(s, c.distance[v]+c.residual[s])
			}
		}
	}
}

// remeasure updates the distances after some steps have become cheaper.
func (c *cutter) remeasure(cheaper []int32) {
	for _, s := range cheaper {
		c.reoffer(s)
	}
	for v, ok := c.nextNearest(); ok; v, ok = c.nextNearest() {
		for _, s := range c.users[v] {
			if c.critical[s] == v && c.residual[s] < infinity {
				c.reoffer(s)
			}
		}
	}
}

func (c *cutter) reoffer(s int32) {
	start := 0.0
	if c.critical[s] >= 0 {
		c.critical[s] = c.farthest(c.steps[s].inputs)
		start = c.distance[c.critical[s]]
	}
	c.offer(s, start+c.residual[s])
}

func (c *cutter) offer(s int32, distance float64) {
	for _, v := range c.steps[s].outputs {
		if distance < c.distance[v] {
			c.distance[v], c.maker[v] = distance, s
			c.queue.push(queued{distance, v})
		}
	}
}

func (c *cutter) nextNearest() (variable int32, ok bool) {
	for len(c.queue) > 0 {
		if next := c.queue.pop(); next.distance == c.distance[next.variable] {
			return next.variable, true
		}
	}
	return 0, false
}

func (c *cutter) farthest(variables []int32) int32 {
	far := variables[0]
	for _, v := range variables[1:] {
		if c.distance[v] > c.distance[far] {
			far = v
		}
	}
	return far
}

// remaining is the distance to the farthest goal: 0 when no landmark is left, +Inf when there is no plan.
func (c *cutter) remaining() float64 { return c.distance[c.farthest(c.targets)] }

// cut finds one more landmark and takes its share. It needs 0 < remaining < +Inf.
func (c *cutter) cut() landmark {
	clear(c.zone)
	c.markNearGoal(c.farthest(c.targets))
	c.found = c.found[:0]
	for _, s := range c.sources {
		c.cross(s)
	}
	for len(c.stack) > 0 {
		v := c.stack[len(c.stack)-1]
		c.stack = c.stack[:len(c.stack)-1]
		for _, s := range c.users[v] {
			if c.critical[s] == v {
				c.cross(s)
			}
		}
	}
	found := landmark{slices.Clone(c.found), infinity}
	for _, s := range found.steps {
		found.share = min(found.share, c.residual[s])
	}
	for _, s := range found.steps {
		c.residual[s] -= found.share
	}
	c.remeasure(found.steps)
	return found
}

func (c *cutter) markNearGoal(v int32) {
	c.zone[v] = nearGoal
	for _, s := range c.makers[v] {
		if input := c.critical[s]; c.residual[s] == 0 && input >= 0 && c.zone[input] != nearGoal {
			c.markNearGoal(input)
		}
	}
}

// cross follows a step from the start's zone. If it enters the goal's, it is part of the cut.
func (c *cutter) cross(s int32) {
	if c.residual[s] == infinity {
		return
	}
	outputs := c.steps[s].outputs
	for _, v := range outputs {
		if c.zone[v] == nearGoal {
			c.found = append(c.found, s)
			return
		}
	}
	for _, v := range outputs {
		if c.zone[v] == unvisited {
			c.zone[v] = nearStart
			c.stack = append(c.stack, v)
		}
	}
}

// distanceQueue is a binary heap. It is the search's inner loop, where container/heap would allocate.
type distanceQueue []queued

type queued struct {
	distance float64
	variable int32
}

func (q *distanceQueue) push(item queued) {
	heap := append(*q, item)
	i := len(heap) - 1
	for ; i > 0 && heap[(i-1)/2].distance > item.distance; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i], *q = item, heap
}

func (q *distanceQueue) pop() queued {
	heap := *q
	top, last, size := heap[0], heap[len(heap)-1], len(heap)-1
	i := 0
	for child := 1; child < size; child = 2*i + 1 {
		if child+1 < size && heap[child+1].distance < heap[child].distance {
			child++
		}
		if last.distance <= heap[child].distance {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i], *q = last, heap[:size]
	return top
}
