// Package wire defines the messages that ranks exchange, and their encoding.
package wire

import (
	"fmt"

	"github.com/oriel-hpc/oriel/runtime/buffer"
)

// ID names a value. A task's outputs have consecutive ids, and the task goes by the first.
// Ids are never reused, and lower ones were made earlier.
type ID uint64

// Action names a registered function by a hash of its name.
type Action uint32

// The actions that the runtime itself supplies.
const (
	Nothing     Action = iota + 1 // gives empty values; it orders one task after another
	Identity                      // gives a copy of its input
	Fetch                         // hands its input to the program on rank 0
	FirstAction                   // registered actions start here
)

// Kind says what a message is for, and so which of its fields count.
type Kind uint8

// The kinds that the coordinator and the executors handle.
const (
	Assign      Kind = iota + 1 // run task ID: Action, Data (its arguments), Inputs, Count outputs
	Forward                     // send value ID to Peer once it exists
	Deliver                     // value ID is Values[0]; keep it for Count uses, or if 0 until Drop
	Done                        // task ID ended with Values (no bytes of arrays) after Nanos
	Drop                        // forget value ID
	Cancel                      // stop task ID, or do not start it
	NeedBuilt                   // the sender built need ID in Nanos
	NeedEvicted                 // the sender no longer holds need ID
	Install                     // Program is this rank's part of graph ID
	Uninstall                   // forget graph ID
	Replay                      // run graph Graph with ids from ID, after the frame at Previous; Data is the parameter
	CancelFrame                 // cancel the replay at ID
	FrameDone                   // the sender's subtree has ended the replay at ID; Values[0] is any failure, Values[1] any result, held by Peer
	ReplayDone                  // FrameDone, from the top of the tree to the coordinator
	Reset                       // Peer is lost: give up unstarted work and begin Epoch
	ResetDone                   // the sender has begun Epoch, and is still running task ID unless that is 0

	// Free is never sent. It tells an executor's own rank to release the arrays of Values[0].
	Free
	// Interrupt is never sent. It tells an executor's own rank to cancel the context of task ID.
	Interrupt
)

// The kinds that the ranks handle around those two.
const (
	Return    Kind = iota + 32 // loan ID of the receiver's arrays has ended
	Open                       // start a session; Data is its settings
	Opened                     // Data describes the sender
	Directory                  // Data lists where each rank serves its arrays
	Stop                       // answer once every array has come home
	Stopped                    // Count things were left over
	Close                      // end the session
	Exit                       // end the process
	Publish                    // Data is a message for topic Action
	Reacted                    // the sender has run the reactions to messages that weigh ID together
	Stalled                    // a callback on Peer waits for the reactions of rank ID; it may be passed on until Count runs out
	Events                     // Data is what the sender did, for an observer
	Busy                       // the sender has been running Action for Nanos
	Signal                     // the sender got signal Count
)

// ForCoordinator reports whether the coordinator handles messages of the kind.
func (k Kind) ForCoordinator() bool {
	return k == Done || k == ReplayDone || k == ResetDone || k == NeedBuilt || k == NeedEvicted
}

// HomeCopy is the Peer of a Deliver from the coordinator that makes the receiver the value's home, and of a Drop that
// only a home heeds: a copy of the value, made again, may have overtaken it.
const HomeCopy = 1

// Message is every kind of message in one flat struct, so that handling one allocates nothing.
type Message struct {
	Kind     Kind
	To       int32 // not encoded
	Epoch    uint32
	Action   Action
	Count    int32
	Peer     int32
	ID       ID
	Graph    ID
	Previous ID
	Nanos    int64
	Data     []byte
	Inputs   []Input
	Values   []Value
	Program  *Program
}

// Add appends a message to a list, and returns it for its other fields to be set.
// For the messages of every task that is worth it: appending a literal builds it aside and then copies it.
func Add(list *[]Message, kind Kind, id ID) *Message {
	*list = append(*list, Message{})
	m := &(*list)[len(*list)-1]
	m.Kind, m.ID = kind, id
	return m
}

// String describes a message for a failing test.
func (m Message) String() string {
	return fmt.Sprintf("{kind %d to %d epoch %d id %d peer %d count %d}", m.Kind, m.To, m.Epoch, m.ID, m.Peer, m.Count)
}

// Role is how a task uses an input.
type Role uint8

// The roles.
const (
	Read      Role = iota
	Move           // the task may write the arrays in place
	Copy           // the task gets arrays of its own to write
	After          // the task only waits for it, whether it fails or not
	Reference      // the task sees where the arrays are, not their bytes
	Arguments      // it holds the task's arguments, which had arrays
	Final          // Read, of a value that nothing will ever move, so the task's result may keep another rank's memory
)

// Form is how an input reaches a task.
type Form uint8

// The forms.
const (
	Stored Form = iota // the value is, or will be, in the executor's store
	Inline             // Value came with the task; Count is the rank that holds its arrays
	List               // the next Count inputs, as a slice
)

// Input is one input of a task.
type Input struct {
	ID    ID
	Role  Role
	Form  Form
	Count int32
	Value Value
}

// Value is an encoded result: a head and arrays, or a failure.
type Value struct {
	Head    []byte
	Arrays  []Array
	Failure *Failure
}

// Size returns the bytes in the value's arrays.
func (v *Value) Size() (size int64) {
	for i := range v.Arrays {
		size += v.Arrays[i].Size
	}
	return size
}

// Summary returns the value without its hold on any memory, as the coordinator knows it.
func (v *Value) Summary() Value {
	summary := Value{Head: v.Head, Failure: v.Failure}
	if len(v.Arrays) > 0 {
		summary.Arrays = make([]Array, len(v.Arrays))
		for i, array := range v.Arrays {
			summary.Arrays[i].Size = array.Size
		}
	}
	return summary
}

// Array is a range of a block. Between ranks, a ticket stands for the block.
type Array struct {
	Block        *buffer.Block
	Offset, Size int64
	Ticket       Ticket
}

// Bytes returns the contents of an array whose block is pinned.
func (a *Array) Bytes() []byte { return a.Block.Bytes()[a.Offset : a.Offset+a.Size : a.Offset+a.Size] }

// ReadOnly is Bytes at an address where a write faults.
func (a *Array) ReadOnly() []byte { return a.Block.ReadOnly()[a.Offset:][:a.Size:a.Size] }

// Way is how an array's bytes get to another rank.
type Way uint8

// The ways.
const (
	InPlace  Way = iota + 1 // read them in the owner's memory, for as long as needed
	Copied                  // copy them out of the owner's memory at once
	OneSided                // get them from the owner's window, at Offset
	TwoSided                // receive them; the owner is already sending
)

// Departure is where the bytes of a two-sided transfer come from.
type Departure uint8

// The departures.
const (
	FromHost   Departure = iota
	FromDevice           // in one message, which is best received on a device
	FromStages           // of a device: a message for each buffer.StageSize, and then one byte of verdict
)

// Ticket says how to get an array's bytes, and which loan to return afterwards.
type Ticket struct {
	Way       Way
	Departure Departure
	Loan      ID
	Arena     int32
	buffer.Location
}

// Cause is a set of well-known reasons for a failure.
type Cause uint16

// The causes that the state machines give. Higher bits belong to the promise package.
const (
	Cancelled Cause = 1 << iota
	Lost
	Moved
	Released
	FirstFreeCause
)

// Failure is an error that can travel.
type Failure struct {
	Text   string
	Causes Cause
	Action Action // the task that failed first, if any
	Rank   int32
	Local  error // the original, which stays on its rank
}

// Is reports whether the failure has the cause.
func (f *Failure) Is(cause Cause) bool { return f.Causes&cause != 0 }

// CancelledFailure is the failure of everything cancelled.
var CancelledFailure = &Failure{Text: "cancelled", Causes: Cancelled}
