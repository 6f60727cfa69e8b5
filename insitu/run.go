package insitu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Options say which simulation to attach to, and what is wanted of it.
type Options struct {
	// Address is the path of the address file, which ORIEL_ADDRESS or a simulation in the same job overrules. Or it is the
	// contact file of an ADIOS2 stream.
	Address string
	// Wait bounds the wait for the simulation, unless it is 0.
	Wait time.Duration
	// Again has the run, once its simulation is over, attach to the next that writes the address file. As suits a
	// viewer, it also has a late step to end on when nobody has watched.
	Again bool
	// DueAgain makes the steps of those later simulations due too. [Run.Next] then returns io.EOF once for each.
	DueAgain bool

	// Every, unless 0, makes its multiples due, from First up to Last, and with them the step that the simulation
	// has declared its last. Take them with [Run.Next].
	Every, First int64
	Last         *int64
	// Patience bounds the simulation's wait for room for a due step. It is a minute by default.
	Patience time.Duration
	// Unwatched is how long a pause lasts with nobody watching. It is 30 seconds by default.
	Unwatched time.Duration

	// NoDerivatives promises that none will be asked of any step, so grids come with fewer ghost layers.
	NoDerivatives bool

	// Paused has the simulation pause at its next step, which is its first if it has been waiting for oriel.
	Paused bool

	// Log, if set, is where steering is recorded. Replay, if set, does the steering instead.
	Log    string
	Replay *Log

	// Note, if set, is told what the user may want to know.
	Note func(string)
}

// State is where a run stands.
type State string

// The states. The last two are final, unless [Options.Again] is set.
const (
	Waiting State = "waiting"
	Running State = "running"
	Paused  State = "paused"
	Ended   State = "ended"
	Lost    State = "lost"
)

// Status describes a run. Its numbers are finite.
type Status struct {
	Name string `json:"name"`
	// ID is the same for every oriel that attaches to this run of the simulation.
	ID    string  `json:"id"`
	State State   `json:"state"`
	Step  int64   `json:"step"`
	Time  float64 `json:"time"`
	Ranks int     `json:"ranks"`
	// OneWay says that it is an ADIOS2 stream, which cannot be paused or steered, and tells of no ranks or clients.
	OneWay bool `json:"one_way"`
	// Clients counts the viewers, jobs and scripts that are attached, this one included.
	Clients    int         `json:"clients"`
	Replaying  bool        `json:"replaying"`
	Parameters []Parameter `json:"parameters"`
	// Steered lists the latest steps at whose end a parameter changed.
	Steered []int64 `json:"steered"`
	// Problem says why the run is lost or cannot be attached to, or why its last step could not be fetched.
	Problem string `json:"problem,omitempty"`
	// LogProblem says why steering is no longer logged.
	LogProblem string `json:"log_problem,omitempty"`
	// Pausing says that a pause has been asked for, and has not begun.
	Pausing bool `json:"pausing"`
	// StepsOwed counts the single steps that have been asked for, and have not been made.
	StepsOwed int `json:"steps_owed"`
}

// Run is one client of a running simulation, which may have many. It is safe for concurrent use. Only Close, and the methods
// that take a context, wait.
type Run struct {
	rt      *promise.Runtime
	options Options
	cancel  context.CancelFunc
	done    chan struct{}
	due     chan *Step
	undue   chan struct{} // closed by EndDue

	mu      sync.Mutex
	changed chan struct{}
	status  Status
	faults  faults
	outbox  chan message // each simulation has its own
	single  bool         // as in address
	ready   bool         // whether the simulation has begun its steps, and told of all that came before
	over    bool         // whether no more will be heard of this simulation
	closed  bool

	sets      tally
	settledAt int64            // the step at which the last of those was dealt with
	declined  map[string]error // by parameter, since it was last set

	histories []*history
	samples   int64 // of scalars so far, which is the cursor of Scalars
	latest    *Step
	seen      bool // whether Latest has returned it
	watchers  int
	asked     bool // whether the simulation knows that a viewer waits

	paces        tally
	pausing      bool      // whether this client has told the simulation to pause
	anyPausing   bool      // whether any has
	lastAttended time.Time // when the pause was asked for, or the last watcher left

	subscriptions tally
	subscriber    *Subscriber
	fetching      chan struct{} // has room for the one call of Fetch whose turn it is
	fetch         *fetchRequest
	tickets       float64
	stepWaiters   int // calls that wait for the simulation to reach a further step
}

// tally counts the messages of a kind that have been sent, and those that the simulation says it has dealt with.
type tally struct{ sent, heard int64 }

func (t tally) isEven() bool { return t.sent == t.heard }

// Attach returns at once, and attaches to the simulation when that is there.
func Attach(rt *promise.Runtime, options Options) *Run {
	options.Patience = cmp.Or(options.Patience, time.Minute)
	options.Unwatched = cmp.Or(options.Unwatched, 30*time.Second)
	ctx, cancel := context.WithCancel(context.Background())
	r := &Run{
		rt: rt, options: options, cancel: cancel, done: make(chan struct{}), changed: make(chan struct{}),
		due: make(chan *Step), undue: make(chan struct{}), fetching: make(chan struct{}, 1),
		status: Status{State: Waiting, Replaying: options.Replay != nil},
	}
	go r.live(ctx)
	return r
}

// Close detaches, and the simulation goes on. It returns what went wrong: due steps that were missed or incomplete, a replay
// that could not be followed, a log that could not be written, or the loss of the simulation.
func (r *Run) Close() error {
	r.cancel()
	<-r.done
	r.replaceLatest(nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed = true; r.subscriber != nil {
		r.subscriber.drop()
	}
	r.announce()
	return r.faults.err()
}

// Next waits for the next due step, which the caller must release. After the last, it returns io.EOF.
// The simulation is held up if due steps are not taken.
func (r *Run) Next(ctx context.Context) (*Step, error) {
	select {
	case step := <-r.due:
		if step == nil {
			return nil, io.EOF
		}
		return step, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// EndDue says, once, that Next will not be called again, so that the simulation is not held up.
func (r *Run) EndDue() {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.undue)
	_ = r.send(message{Kind: kindEndDue}) // it fails only if there is nobody to tell
}

// Changed returns a channel that is closed at the next change of anything. Get it before looking.
func (r *Run) Changed() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.changed
}

// update makes a change under the lock, and tells of it.
func (r *Run) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.announce()
}

// announce tells of a change. The caller holds the lock.
func (r *Run) announce() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// Status describes the run.
func (r *Run) Status() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.describe()
}

// describe is Status for a caller that holds the lock.
func (r *Run) describe() Status {
	status := r.status
	status.Pausing = (r.pausing || r.anyPausing) && status.State == Running
	status.Parameters, status.Steered = append([]Parameter{}, status.Parameters...), append([]int64{}, status.Steered...)
	return status
}

// Watch has the simulation send steps, as far as that costs it little, until stop is called.
func (r *Run) Watch() (stop func()) {
	add := func(n int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.watchers, r.lastAttended = r.watchers+n, time.Now()
		r.askForStep()
	}
	add(1)
	return sync.OnceFunc(func() { add(-1) })
}

// Latest returns the newest step, which the caller must release. The simulation is asked for another only
// once this one has been taken, so a viewer that stalls costs it nothing.
func (r *Run) Latest() (*Step, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest == nil {
		return nil, false
	}
	return r.takeLatest(), true
}

func (r *Run) takeLatest() *Step {
	r.seen = true
	r.askForStep()
	return r.latest.hold()
}

func (r *Run) replaceLatest(step *Step) {
	var old *Step
	r.update(func() { old, r.latest, r.seen = r.latest, step, false })
	if old != nil {
		old.Release()
	}
}

// askForStep tells the simulation if the wish for a step has changed. The caller holds the lock.
func (r *Run) askForStep() {
	wanted := r.watchers > 0 && (r.latest == nil || r.seen)
	if wanted != r.asked && r.send(message{Kind: kindWant, Index: flag(wanted), Step: flag(r.seen)}) == nil {
		r.asked = wanted
	}
}

// send queues a message. The caller holds the lock.
func (r *Run) send(m message) error {
	switch {
	case r.over:
		return ErrOver
	case r.status.State == Waiting:
		return errors.New("the simulation has not started yet")
	case r.status.OneWay && (m.Kind == kindPause || m.Kind == kindAdvance):
		return errOneWay
	case r.status.OneWay: // its reader looks at the run's state instead
		r.subscriptions.heard += flag(m.Kind == kindSubscribe)
		return nil
	}
	select {
	case r.outbox <- m:
		return nil
	default:
		return errors.New("the simulation is not listening")
	}
}

func (r *Run) note(format string, args ...any) {
	if r.options.Note != nil {
		r.options.Note(fmt.Sprintf(format, args...))
	}
}
